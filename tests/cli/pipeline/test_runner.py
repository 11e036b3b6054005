import json
import shutil
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner
from xlcoref.demo import DEMO_PIPELINE
from xlcoref.main import main
from xlcoref.pipeline.run import run

from xlembed.common.errors import UserError


def get_statuses(report):
    return [result.status for result in report.outcomes]


def test_only_out_of_date_steps_are_rerun(write_pipeline, write_corpus, tmp_path):
    first = run(write_pipeline())
    assert get_statuses(first) == ["ran", "ran"]
    assert json.loads((tmp_path / "runs/pipeline/test.json").read_text())["conll"] == 100

    write_corpus("predicted.conll", "1122")
    second = run(write_pipeline())
    assert get_statuses(second) == ["up to date", "up to date"]
    assert second.outcomes[1].result == first.outcomes[1].result

    (tmp_path / "runs/pipeline/copy.conll").unlink()
    assert get_statuses(run(write_pipeline())) == ["ran", "up to date"]
    assert get_statuses(run(write_pipeline("singletons = false"))) == ["up to date", "ran"]

    write_corpus("predicted.conll", "1111")
    changed = run(write_pipeline("singletons = false"))
    assert get_statuses(changed) == ["ran", "ran"]
    assert changed.outcomes[1].result["muc"]["precision"] == pytest.approx(200 / 3)
    assert changed.outcomes[1].result["settings"]["singletons"] is False


def test_data_directory_is_relative_to_the_file_unless_the_environment_overrides_it(
    write_pipeline, tmp_path, monkeypatch
):
    path = write_pipeline(prefix='data = "elsewhere"')
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(UserError, match=f"{tmp_path}/elsewhere/predicted.conll does not exist; .* set XLCOREF_DATA"):
        run(path)
    monkeypatch.setenv("XLCOREF_DATA", tmp_path.name)
    assert run(path, dry_run=True).outcomes[0].step.inputs == [tmp_path / "predicted.conll"]


def test_step_from_another_version_is_out_of_date(write_pipeline, monkeypatch):
    run(write_pipeline(), ["copy"])
    monkeypatch.setattr("xlcoref.pipeline.runner.version", lambda _: "99.0")
    assert get_statuses(run(write_pipeline(), ["copy"])) == ["ran"]


def test_named_step_runs_with_only_its_dependencies(write_pipeline):
    path = write_pipeline('[convert.other]\nsource = "gold.conll"\nto = "jsonl"')
    assert [result.step.id for result in run(path, ["test"], dry_run=True).outcomes] == ["convert.copy", "score.test"]
    assert [result.step.output.name for result in run(path, ["other"], dry_run=True).outcomes] == ["other.jsonl"]


TRAIN = '[train.m]\nencoder = "e"\ntrain = [["pt", "gold.conll"]]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("singleton = false", "[score.test] unknown key 'singleton'; did you mean 'singletons'?"),
        ('match = "heads"', "unknown match 'heads'; did you mean 'head'?"),
        ('singletons = "no"', "singletons must be true or false"),
        ("[trian.m]", "unknown key 'trian'; did you mean 'train'?"),
        ('[train]\nmodel = "ranker"', "each train step needs a name"),
        ("[train.m]", "[train.m] the required key 'train' is missing"),
        ('[train.m]\ntrain = ["pt", "gold.conll"]', "train must be a list of pairs"),
        ('[train.m]\ntrain = [["pt", "gold.conll"]]', "a model needs word vectors"),
        ('[distill.m]\nteacher = "fast"', "[distill.m] the required key 'text' is missing"),
        ('[distill.m]\nteacher = "absent"\ntext = [["pt", "gold.conll"]]', "absent does not exist"),
        (TRAIN + 'device = "cuda:99"', "[train.m] device cuda:99 is not available"),
        (TRAIN + "seed = 1.5", "seed: '1.5' is not a valid integer"),
        (TRAIN + "config.network.widht = 3", "[train.m] unknown key 'widht'; did you mean 'width'?"),
        (TRAIN + 'init = "@m"', "circular dependency m -> m"),
        ('compare = "@cpy"', "unknown step 'cpy'; did you mean 'copy'?"),
        ('compare = "@copy.report"', "unknown output of step copy 'report'"),
        ('compare = "copy"', "for a step's output, write @copy"),
        ('compare = "unclosed.conll"', "unclosed.conll:2:"),
        ('output = "predicted.conll"', "would replace the input"),
        ('output = "pipeline.toml"', "would replace the input"),
        ('errors = "{output}/copy.conll"', "overlaps an output of step copy"),
        ('[convert.test]\nsource = "gold.conll"', "duplicate step name 'test'"),
        ('[convert."../up"]', "invalid name"),
        ('[translate.t]\ncorpus = "gold.conll"\nfrom = "es"\nto = "pt"\ntranslator = "lexicn"', "mean 'lexicon'?"),
        ('[align.a]\nsource = "gold.conll"\ntarget = "gold.conll"\nabtt = -1', "abtt must be 0 or more"),
        ("[score", "pipeline.toml:9: "),
    ],
)
def test_invalid_pipeline_gives_a_one_line_error_before_any_step_runs(write_pipeline, tmp_path, text, message):
    (tmp_path / "unclosed.conll").write_text("#begin document d\n0\ta\t(1\n\n#end document\n")
    result = CliRunner().invoke(main, ["run", str(write_pipeline(text))])
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "runs").exists()


def test_failed_step_stops_the_run_and_keeps_earlier_results(write_pipeline, capfd):
    with pytest.raises(UserError, match=r"step score\.test failed"):
        run(write_pipeline('document = "absent"'))
    assert "absent" in capfd.readouterr().err
    assert get_statuses(run(write_pipeline(), dry_run=True)) == ["up to date", "to run"]


def test_extends_merges_files_and_rejects_cycles(write_pipeline, tmp_path):
    write_pipeline(name="base.toml")
    path = tmp_path / "more.toml"
    path.write_text('extends = "base.toml"\nscore.test.match = "head"')
    assert run(path, dry_run=True).outcomes[1].step.options["match"] == "head"
    write_pipeline(prefix='extends = "more.toml"', name="base.toml")
    with pytest.raises(UserError, match="circular `extends`"):
        run(path)


def test_step_process_does_not_block_on_stdin_and_is_interrupted_when_the_pipe_closes():
    script = """
import os, time
from xlcoref.pipeline.step_process import interrupt_when_runner_exits
interrupt_when_runner_exits()
print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True)
while True:
    time.sleep(0.01)
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        assert process.stdout.readline() == "True\n"
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]


def test_killing_the_runner_stops_training_and_a_rerun_resumes_from_the_checkpoint(tmp_path, capfd):
    directory = shutil.copytree(DEMO_PIPELINE.parent, tmp_path / "sample")
    path = directory / "kill.toml"
    path.write_text(
        'extends = "demo.toml"\n[train.model]\nmodel = "ranker"\ntrain = [["es", "train.es.conllu"]]\n'
        "config = { phases = [{ epochs = 6 }], network = { width = 8 } }"
    )
    command = [sys.executable, "-c", "from xlcoref.main import main; main()", "run", path, "model"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as runner:
        while not list(directory.glob("runs/kill/*.checkpoint")):
            assert runner.poll() is None, runner.stderr.read()
            time.sleep(0.02)
        runner.kill()
        runner.stderr.read()  # returns once the step's subprocess has exited too
    assert not (directory / "runs/kill/model").exists()

    report = run(path, ["model"])
    assert get_statuses(report) == ["up to date", "ran"]
    assert "resuming after" in capfd.readouterr().err
    assert len(report.outcomes[1].result["history"]) == 6
