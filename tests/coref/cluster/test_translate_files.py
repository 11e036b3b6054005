import json
import shutil
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path

import pytest
from click.testing import CliRunner
from xlcoref.augment import main

from augment import Settings, translate_corpus
from augment.cluster import translate_files
from coref.corpus.formats import write_corpus
from xlembed.alignment import load
from xlembed.common.errors import UserError

NAMES = [f"{number}.conllu" for number in range(6)]
SETTINGS = Settings("es", "pt", "lexicon", vectors="aligned", spell_out=0.5)
OPTIONS = "in --from es --to pt --translator lexicon --vectors aligned --spell-out 0.5 --json"


@pytest.fixture
def run_on_cluster(address, document, aligned):
    """Create the directories `in`, with three documents in each file, and `aligned`."""
    shutil.copytree(aligned, "aligned")
    for name in NAMES:
        sentences = f"[1 La niña] ve {name[0]} veces [2 el perro] .", "[1 ∅] Vendió§3s [3 [1 su] casa] ."
        write_corpus([document(*sentences, id=f"d{name[0]}{index}") for index in range(3)], f"in/{name}")
    return lambda settings=SETTINGS, **options: translate_files("in", "out", settings, address, **options)


def invoke_translate(arguments):
    return CliRunner().invoke(main, ["translate", *OPTIONS.split(), *arguments.split()])


def translate_locally(settings=SETTINGS, suffix=".conllu"):
    """Translate each file of `in` in this process."""
    for name in NAMES:
        translate_corpus(f"in/{name}", Path("local", name).with_suffix(suffix), settings)
    return "local"


def test_the_outputs_and_counts_are_those_of_one_process_with_one_load_for_each_worker(
    run_on_cluster, address, watch, contents
):
    loads = watch("augment.engine:Engine", "__init__")
    first = invoke_translate(f"-o out --scheduler {address}").stdout
    assert 1 <= len(loads()) == len(set(loads()))
    assert first == invoke_translate(f"-o out --scheduler {address}").stdout == invoke_translate("-o all.conllu").stdout
    assert json.loads(first)["mentions"] == 90
    assert b"Entity=" in contents("out")[NAMES[0]]
    assert contents("out") == contents(translate_locally())


def test_apertium_serves_many_files(run_on_cluster, needs_apertium, watch, contents):
    needs_apertium()
    loads = watch("augment.translators.apertium:Apertium", "__init__")
    run_on_cluster(Settings("es", "pt"), output_format="jsonl")
    assert contents("out") == contents(translate_locally(Settings("es", "pt"), ".jsonl"))
    assert 1 <= len(loads()) == len(set(loads()))


def test_a_rerun_follows_the_inputs_the_settings_and_the_vectors(run_on_cluster, rewritten):
    run_on_cluster()
    assert rewritten(run_on_cluster) == []
    shutil.copy("in/5.conllu", "in/0.conllu")
    assert rewritten(run_on_cluster) == NAMES[:1]
    changed = partial(run_on_cluster, replace(SETTINGS, spell_out=1.0))
    assert rewritten(changed) == NAMES
    vectors = load("aligned")
    vectors.source.vectors.words[0] = "los"
    vectors.save("aligned")
    assert rewritten(changed) == NAMES


def test_a_file_with_an_untranslated_sentence_is_retried(run_on_cluster, rewritten):
    run_on_cluster()
    record = Path("out/.finished/4.conllu.json")
    record.write_text(record.read_text().replace('"untranslated": 0', '"untranslated": 1'))
    assert rewritten(run_on_cluster) == ["4.conllu"]


def test_a_language_file_that_changes_under_a_worker_is_refused(run_on_cluster):
    rules = (files("coref.text") / "languages/pt.toml").read_text(encoding="utf-8")
    Path("pt.toml").write_text(rules, encoding="utf-8")
    run_on_cluster(replace(SETTINGS, target="pt.toml"))
    Path("pt.toml").write_text(f"{rules}\n# changed\n", encoding="utf-8")
    with pytest.raises(UserError, match=r"^pt.toml: this has changed since a worker read it"):
        run_on_cluster(replace(SETTINGS, target="pt.toml"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [("", "in/3.conllu:1:"), ("--translator lexikon", "lexikon"), ("--output-format conlu", "conlu")],
)
def test_an_error_has_the_same_message_as_in_one_process(run_on_cluster, address, options, cause):
    Path("in/3.conllu").write_text("not a corpus\n")
    expected, result = (
        invoke_translate(f"-o all.conllu {options}"),
        invoke_translate(f"-o out --scheduler {address} {options}"),
    )
    assert (result.exit_code, result.stderr) == (1, expected.stderr)
    assert cause in result.stderr
    assert not Path("out").exists()


def test_a_report_of_the_whole_corpus_is_refused(run_on_cluster, address):
    assert "remove either it or --scheduler" in invoke_translate(f"-o out --report a.html --scheduler {address}").stderr


def test_a_worker_killed_within_a_file_changes_no_output(run_on_cluster, watch, contents):
    watch("augment.counts:Counts", "add_document", fatal=5)
    assert run_on_cluster().documents == 18
    assert watch.killed()
    assert contents("out") == contents(translate_locally())


def test_a_file_that_kills_its_workers_is_named(run_on_cluster, address, cluster, watch):
    def set_allowed_failures(failures, dask_scheduler):
        previous, dask_scheduler.allowed_failures = dask_scheduler.allowed_failures, failures
        return previous

    for name in NAMES[1:]:
        Path("in", name).unlink()
    watch("augment.counts:Counts", "add_document", fatal=1)
    default = cluster.run_on_scheduler(set_allowed_failures, 0)
    result = invoke_translate(f"-o out --scheduler {address}")
    cluster.run_on_scheduler(set_allowed_failures, default)
    assert result.stderr.startswith("Error: in/0.conllu: each worker that was given this file died")
