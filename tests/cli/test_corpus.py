"""`coref convert` and `coref stats`."""

import json

import pytest
from click.testing import CliRunner
from xlcoref.coref import main
from xlcoref.corpus import FORMAT_NAMES

from coref.corpus.formats.registry import FORMATS, read_corpus


def format_conll(id, *labels):
    forms = ["Ana_Lopes", "viu", "a", "mãe", ",", "ela"]
    rows = [
        f"{number}\t{form}\t_\t_\t_\t_\t{label}" for number, (form, label) in enumerate(zip(forms, labels, strict=True))
    ]
    return "\n".join([f"#begin document {id}", *rows, "", "#end document", ""])


GOLD_LABELS, OTHER_LABELS = ("(1)", "_", "(2", "_", "2)", "(1)"), ("(1)", "_", "(2", "_", "2)", "(2)")


@pytest.fixture
def run_coref(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.conll").write_text(format_conll("x", *GOLD_LABELS) + format_conll("y", *GOLD_LABELS))
    (tmp_path / "out.conll").write_text(format_conll("x", *GOLD_LABELS) + format_conll("y", *OTHER_LABELS))
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_the_commands_offer_every_format():
    assert set(FORMAT_NAMES.choices) == set(FORMATS)


def test_convert_preprocesses_and_declares_a_style(run_coref):
    assert run_coref("convert gold.conll -o new.conllu --preprocess --style mine").exit_code == 0
    document = next(read_corpus("new.conllu"))
    assert (document.style, [(mention.start, mention.end) for _, mention in document.iter_mentions()]) == (
        "mine",
        [(0, 2), (6, 7), (3, 5)],
    )


def test_convert_selects_a_shard(run_coref):
    run_coref("convert gold.conll -o part.conll --part 2/2")
    assert [document.id for document in read_corpus("part.conll")] == ["y"]
    assert "such as 2/3" in run_coref("convert gold.conll -o part.conll --part 3/2").stderr


def test_convert_selects_a_range_of_shards_in_corpus_order(run_coref, tmp_path):
    (tmp_path / "all.conll").write_text("".join(format_conll(id, *GOLD_LABELS) for id in "abcdefg"))
    run_coref("convert all.conll -o part.conll --part 2-3/3")
    assert [document.id for document in read_corpus("part.conll")] == ["b", "c", "e", "f"]


def test_convert_plain_keeps_the_style_and_no_labels(run_coref):
    run_coref("convert gold.conll -o plain.data --plain --to jsonl")
    document = next(read_corpus("plain.data", "jsonl"))
    assert (document.id, document.style, document.entities) == ("x", "conll", [])


def test_convert_never_replaces_its_input(run_coref):
    result = run_coref("convert gold.conll -o gold.conll")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "would replace the input" in result.stderr


def test_stats_reports_counts_and_near_duplicates(run_coref):
    report = json.loads(run_coref("stats gold.conll out.conll --json").stdout)
    assert (report["documents"], report["corpora"][0]["words"], report["corpora"][1]["singletons"]) == (4, 12, 2)
    assert report["near_repeats"][0] == {"id": "x", "training_id": "x", "share": 1.0}
    assert "y repeats 100%" in run_coref("stats gold.conll out.conll").stdout


@pytest.mark.parametrize(
    ("options", "expected"), [("", "#begin document x\n"), ("--to jsonl", '{"id": "x"'), ("--to text", "Ana_Lopes viu")]
)
def test_convert_writes_to_standard_output(run_coref, tmp_path, options, expected):
    assert run_coref(f"convert gold.conll -o - {options}").stdout.startswith(expected)
    assert not (tmp_path / "-").exists()


def test_convert_selects_gold_or_predicted_labels(run_coref, tmp_path):
    record = {"sentences": [["Eva", "riu"]], "clusters": [[[0, 0]]], "predicted_clusters": [[[1, 1]]]}
    (tmp_path / "both.jsonl").write_text(json.dumps(record))
    assert "--labels" in run_coref("convert both.jsonl -o -").stderr
    for labels, expected in (("gold", "Eva"), ("predicted", "riu")):
        output = json.loads(run_coref(f"convert both.jsonl -o - --labels {labels}").stdout)
        assert output["entities"][0]["mentions"][0]["text"] == expected
