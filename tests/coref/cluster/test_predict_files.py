import gc
import random
import shutil
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from safetensors.numpy import load_file, save_file
from xlcoref.coref import main

from coref import Resolver
from coref.batch import PredictionSummary, predict
from coref.cluster.predict import predict_files
from coref.corpus.formats import write_corpus
from coref.rewrite.edits import Options
from xlembed.common.errors import UserError

NAMES = [f"{number}.conllu" for number in range(6)]
TEXT = "Ana comprou um carro. Ela vendeu o carro.\n"


@pytest.fixture
def corpus(toy, trained, tmp_path, monkeypatch):
    """The directories `in`, with three stories in each file, and `model`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained, "model")
    rng = random.Random(0)
    for name in NAMES:
        write_corpus([toy.make_story(f"s{name[0]}{index}", rng) for index in range(3)], f"in/{name}")


@pytest.fixture
def run_on_cluster(corpus, address):
    return partial(predict_files, ["in"], "out", address, model="model", lang="pt")


def invoke_predict(line):
    return CliRunner().invoke(main, ["predict", "--model", "model", "--lang", "pt", *line.split()])


def predict_locally(**options):
    """Resolve each file of `in` in this process."""
    for name in NAMES:
        predict([f"in/{name}"], f"local/{name}", model="model", lang="pt", **options)
    return "local"


def test_the_outputs_are_those_of_one_process_with_one_load_for_each_worker(corpus, address, watch, contents):
    get_loads = watch("coref.resolver:Resolver", "load")
    assert invoke_predict(f"in -o out --scheduler {address}").exit_code == 0
    assert contents("out") == contents(predict_locally())
    assert b"Entity=" in contents("out")[NAMES[0]]
    assert 1 <= len(get_loads()) == len(set(get_loads()))


def test_workers_unload_the_model_after_a_run(run_on_cluster, cluster):
    def count_resolvers():
        gc.collect()
        return sum(type(instance) is Resolver for instance in gc.get_objects())

    run_on_cluster()
    assert set(cluster.run(count_resolvers).values()) == {0}


def test_texts_keep_their_relative_paths_and_their_ids(corpus, address, contents):
    Path("texts/deep").mkdir(parents=True)
    for name in ("a.txt", "deep/a.txt"):
        Path("texts", name).write_text(TEXT)
    options = {"model": "model", "lang": "pt-BR", "to": "jsonl", "resolved": Options()}
    assert predict_files("texts", "out", address, **options) == predict("texts", "all.jsonl", **options)
    assert list(contents("out")) == ["a.jsonl", "deep/a.jsonl"]
    assert b"".join(contents("out").values()) == Path("all.jsonl").read_bytes()


def test_a_rerun_rewrites_only_missing_outdated_or_corrupt_outputs(run_on_cluster, rewritten, watch, contents):
    assert run_on_cluster() == PredictionSummary(18)
    get_predictions = watch("coref.inference.result:Result", "__init__")
    assert run_on_cluster() == run_on_cluster(on_error="skip", threads=1, device="cpu") == PredictionSummary(18)
    assert not get_predictions()
    shutil.copy("in/5.conllu", "in/0.conllu")
    Path("out/1.conllu").unlink()
    Path("out/2.conllu").write_text("")
    Path("out/.finished/3.conllu.json").write_text("{")
    assert rewritten(run_on_cluster) == NAMES[:4]
    assert contents("out") == contents(predict_locally())


def test_other_settings_or_another_model_rewrite_every_file(run_on_cluster, rewritten, contents):
    run_on_cluster()
    assert rewritten(partial(run_on_cluster, heads_only=True)) == NAMES
    weights = "model/weights.safetensors"
    save_file(
        {name: value * 0.9 if value.dtype == "float16" else value for name, value in load_file(weights).items()},
        weights,
    )
    assert rewritten(partial(run_on_cluster, heads_only=True)) == NAMES
    assert contents("out") == contents(predict_locally(heads_only=True))


def test_outputs_of_other_runs_get_a_warning(run_on_cluster, caplog):
    run_on_cluster()
    Path("in/5.conllu").unlink()
    run_on_cluster()
    assert "out: also contains outputs of other runs (1), such as out/5.conllu." in caplog.messages


def test_another_input_does_not_overwrite_an_output(run_on_cluster, address, contents):
    run_on_cluster()
    previous_files = contents("out")
    shutil.copy("in/1.conllu", "0.conllu")
    with pytest.raises(UserError, match=r"^out/0.conllu: file is the output of .*in/0.conllu, and 0.conllu would"):
        predict_files(["0.conllu"], "out", address, model="model", lang="pt")
    assert contents("out") == previous_files


@pytest.mark.parametrize(
    ("options", "cause"),
    [("", "in/2.conllu:1:"), ("--lang fr", "language 'fr'"), ("--model x", "no such model"), ("--style x", "style x")],
)
def test_an_error_is_the_same_as_in_one_process(corpus, address, options, cause):
    for name in NAMES[2:]:
        Path("in", name).write_bytes(b"1\t\xe9\n")
    expected, result = (
        invoke_predict(f"in -o all.conllu {options}"),
        invoke_predict(f"in -o out --scheduler {address} {options}"),
    )
    assert (result.exit_code, result.stderr) == (1, expected.stderr)
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1
    assert not Path("out").exists()


def test_a_skipped_file_is_logged_and_its_old_output_is_deleted(run_on_cluster, caplog, contents):
    run_on_cluster()
    Path("in/2.conllu").write_text("not a corpus\n")
    caplog.clear()
    expected = predict(["in"], "all.conllu", model="model", lang="pt", on_error="skip")
    warnings = caplog.messages
    assert run_on_cluster(on_error="skip") == expected == PredictionSummary(15, 1)
    assert [message for message in caplog.messages if "kipped" in message] == 2 * warnings
    assert list(contents("out")) == NAMES[:2] + NAMES[3:]


def test_a_file_with_skipped_records_is_complete_only_for_a_run_that_skips(corpus, address, rewritten, caplog):
    Path("a.jsonl").write_text('{"t": "Ana saiu."}\n{"t": \n')
    run_on_cluster = partial(predict_files, ["a.jsonl"], "out", address, model="model", lang="pt", text_field="t")
    assert run_on_cluster(on_error="skip") == PredictionSummary(1, 1)
    assert rewritten(partial(run_on_cluster, on_error="skip")) == []
    assert sum(message.startswith("Skipped a.jsonl:2:") for message in caplog.messages) == 2
    with pytest.raises(UserError, match=r"^a.jsonl:2: .*JSON"):
        run_on_cluster()
    Path("a.jsonl").write_text('{"t": \n')
    with pytest.raises(UserError, match="every input was skipped"):
        run_on_cluster(on_error="skip")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("in", "pass a directory to --output"),
        ("in -o out.jsonl", "pass a directory"),
        ("in -o -", "pass a directory"),
        ("in -o in/out", "a rerun would read it"),
        ("in -o model/out", "a rerun would read it"),
        ("in/0.conllu -o in", "would replace the input"),
        ("- -o out", "not standard input"),
        ("in in/0.conllu -o out", "both in/0.conllu and in/0.conllu"),
        ("more/a.txt more/A.jsonl -o out", "both more/a.txt and more/A.jsonl"),
        ("more/deep more/b.txt --to jsonl -o out", "both more/deep/b.jsonl/c.txt and more/b.txt"),
    ],
)
def test_conflicting_output_paths_are_refused(corpus, address, contents, line, message):
    Path("more/deep/b.jsonl").mkdir(parents=True)
    for name in ("a.txt", "A.jsonl", "b.txt", "deep/b.jsonl/c.txt"):
        Path("more", name).write_text(TEXT)
    previous_files = contents(".")
    result = invoke_predict(f"{line} --scheduler {address}")
    assert result.exit_code and message in result.stderr.splitlines()[-1]
    assert contents(".") == previous_files


def test_a_missing_extra_names_its_install_invoke_predict(run_on_cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"pip install '.\[dask\]'"):
        run_on_cluster()


def test_an_address_without_a_scheduler_gives_a_one_line_error(corpus):
    dask = pytest.importorskip("dask")
    with socket.socket() as unlistening_socket, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unlistening_socket.bind(("127.0.0.1", 0))
        result = invoke_predict(f"in -o out --scheduler tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: cannot connect to a Dask scheduler at") and result.stderr.count("\n") == 1


def test_a_malformed_address_gives_a_one_line_error_and_no_traceback_at_exit(corpus):
    pytest.importorskip("distributed")
    script = "from xlcoref.coref import main; main('predict in -o out --scheduler tpc://127.0.0.1:0'.split())"
    (line,) = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()
    assert line.startswith("Error: cannot connect to a Dask scheduler at 'tpc://127.0.0.1:0'")


def test_a_worker_killed_within_a_file_changes_no_output(run_on_cluster, watch, contents):
    watch("coref.inference.result:Result", "__init__", fatal=5)
    assert run_on_cluster() == PredictionSummary(18)
    assert watch.killed()
    assert contents("out") == contents(predict_locally())
