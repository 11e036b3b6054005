import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from xlcoref.main import main
from xlcoref.pipeline.records import RecordStore
from xlcoref.pipeline.run import run

from xlembed.common.errors import UserError

FIXTURE = Path(__file__).parent / "fixtures" / "run-0.1.0"
GRID = "[grid]\nchanges.base = {}"


def test_edited_output_is_replaced_only_with_force(write_pipeline):
    path = write_pipeline()
    output = run(path, ["copy"]).outcomes[0].step.output
    original = output.read_text()
    output.write_text(edited := original.replace("(2)", "(1)"))

    result = CliRunner().invoke(main, ["run", str(path), "copy"])
    assert result.exit_code == 1
    assert f"{output}: this output was edited" in result.stderr
    assert output.read_text() == edited

    assert CliRunner().invoke(main, ["run", str(path), "copy", "--force"]).exit_code == 0
    assert output.read_text() == original


@pytest.mark.parametrize(
    ("suffix", "name"),
    [("", "copy.conll"), ("", "test.json"), ('errors = "{output}/e.html"', "e.html"), (GRID, "pipeline.md")],
)
def test_existing_file_is_refused_before_any_step_runs(write_pipeline, tmp_path, suffix, name):
    (output_directory := tmp_path / "out").mkdir()
    (output_directory / name).write_text("user data")
    with pytest.raises(UserError, match=f"{name}: .*--force"):
        run(write_pipeline(suffix), output=output_directory)
    assert [(file.name, file.read_text()) for file in output_directory.iterdir()] == [(name, "user data")]


def test_output_of_a_run_that_was_killed_before_its_record_is_replaced(write_pipeline, monkeypatch):
    def interrupt_commit(*_):
        raise KeyboardInterrupt

    path = write_pipeline()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RecordStore, "commit_record", interrupt_commit)
        run(path, ["copy"])
    assert (path.parent / "runs/pipeline/copy.conll").exists()
    assert run(path, ["copy"]).outcomes[0].status == "ran"


def test_failed_rerun_still_distinguishes_its_old_output_from_an_edit(write_pipeline):
    output = run(write_pipeline()).outcomes[1].step.output
    with pytest.raises(UserError, match="failed"):
        run(write_pipeline('document = "absent"'))
    assert run(write_pipeline(), dry_run=True).outcomes[1].status == "to run"
    output.write_text("{}")
    with pytest.raises(UserError, match="was edited"):
        run(write_pipeline())


def test_file_created_while_the_step_runs_is_not_replaced(write_corpus, tmp_path):
    (output := tmp_path / "copy.conll").write_text("user data")
    job = json.dumps(
        {"id": "convert.copy", "outputs": [str(output)], "output_directory": str(tmp_path), "force": False}
    )
    command = ["-m", "xlcoref.pipeline.step_process", job, "convert", write_corpus("gold.conll", "1122"), "-o", output]
    with subprocess.Popen([sys.executable, *command], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"was edited" in process.stderr.read()
    assert output.read_text() == "user data"


def test_records_of_version_0_1_0_identify_its_outputs(tmp_path, monkeypatch):
    path = shutil.copytree(FIXTURE, tmp_path / "run") / "pipeline.toml"
    monkeypatch.setattr("xlcoref.pipeline.runner.version", lambda _: "0.1.0")
    assert run(path, dry_run=True).outcomes[0].status == "up to date"
    monkeypatch.setattr("xlcoref.pipeline.runner.version", lambda _: "0.2.0")
    assert run(path).outcomes[0].status == "ran"
