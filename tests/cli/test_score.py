"""The `coref score` command."""

import json
import subprocess
import sys
import unicodedata
from importlib.metadata import version

import pytest
from click.testing import CliRunner
from xlcoref.coref import main

CORRECT, INCORRECT = ("(1)", "_", "(2", "_", "2)", "(1)"), ("(1)", "_", "(2", "_", "2)", "(2)")


def format_conll(document_id, labels):
    forms = ["Ana_Lopes", "viu", "a", "mãe", ",", "ela"]
    rows = ["{}\t{}\t_\t_\t_\t_\t{}".format(index, *row) for index, row in enumerate(zip(forms, labels, strict=True))]
    return "\n".join([f"#begin document {document_id}", *rows, "", "#end document", ""])


@pytest.fixture
def run_coref(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.conll").write_text(format_conll("x", CORRECT) + format_conll("y", CORRECT))
    (tmp_path / "out.conll").write_text(format_conll("x", CORRECT) + format_conll("y", INCORRECT))
    return lambda command_line: CliRunner().invoke(main, command_line.split(), catch_exceptions=False)


def test_printed_settings_follow_the_gold_format(run_coref):
    assert "2 documents; exact match, with singletons" in run_coref("score gold.conll out.conll").stdout
    run_coref("convert gold.conll -o gold.conllu")
    run_coref("convert gold.conll -o gold.jsonl")
    assert "head match, without singletons, zeros by dependency" in run_coref("score gold.conllu out.conll").stdout
    assert "exact match, without singletons" in run_coref("score gold.jsonl out.conll --no-singletons").stdout


def test_json_includes_the_interval_and_comparison(run_coref):
    result = json.loads(run_coref("score gold.conll out.conll --compare gold.conll --json").stdout)
    assert result["muc"] == {"precision": 50, "recall": 50, "f1": 50}
    assert {"bcub", "ceafe", "ceafm", "lea", "blanc", "mentions"} < result.keys()
    assert result["interval"][0] < result["conll"] < result["interval"][1] == 100
    assert result["comparison"]["difference"] == pytest.approx(result["conll"] - 100)
    assert ", p = 1.0000" in run_coref("score gold.conll out.conll --compare gold.conll").stdout


def test_documents_are_selected_by_id(run_coref, tmp_path):
    (tmp_path / "ids.txt").write_bytes("\ufeffx\r\n\r\n".encode())
    for option in ("--document x", "--documents ids.txt"):
        assert json.loads(run_coref(f"score gold.conll out.conll {option} --json").stdout)["conll"] == 100
    (tmp_path / "ids.txt").write_text("\n")
    assert "ids.txt: the file lists no document" in run_coref("score gold.conll out.conll --documents ids.txt").stderr


def test_missing_document_error_names_the_file(run_coref, tmp_path):
    (tmp_path / "out.conll").write_text(format_conll("x", CORRECT))
    result = run_coref("score gold.conll out.conll --errors errors.html")
    assert (result.exit_code, result.stdout, (tmp_path / "errors.html").exists()) == (1, "", False)
    assert result.stderr.startswith("Error: out.conll: the document 'y' is missing")


def test_scoring_imports_neither_torch_nor_faiss(run_coref):
    script = "import sys, coref.metrics.scoring as s; s.score_files('gold.conll', 'out.conll').interval(); "
    script += "sys.exit(bool({'torch', 'faiss'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_printed_scores_include_the_version(run_coref):
    signature = f"exact match, with singletons; xlcoref {version('xlcoref')}"
    result = run_coref("score gold.conll out.conll --errors -")
    assert signature in result.stderr
    assert signature in result.stdout and "<table" in result.stdout and "CEAF-m" not in result.stdout
    assert json.loads(run_coref("score gold.conll out.conll --json").stdout)["version"] == version("xlcoref")


def test_gold_without_mentions_is_an_error(run_coref, tmp_path):
    (tmp_path / "plain.conll").write_text(format_conll("x", "______") + format_conll("y", "______"))
    result = run_coref("score plain.conll gold.conll --errors errors.html")
    assert (result.exit_code, result.stdout, (tmp_path / "errors.html").exists()) == (1, "", False)
    assert "plain.conll: the gold corpus has no mentions" in result.stderr
    assert json.loads(run_coref("score gold.conll plain.conll --json").stdout)["conll"] == 0


def test_decomposed_prediction_scores_like_a_composed_one(run_coref, tmp_path):
    (tmp_path / "gold.conll").write_text(format_conll("ação", CORRECT) + format_conll("pão", CORRECT))
    run_coref("convert gold.conll -o gold.conllu")
    prediction = format_conll("pão", INCORRECT) + format_conll("ação", CORRECT)
    for form in ("NFC", "NFD"):
        (tmp_path / f"{form}.conll").write_text(unicodedata.normalize(form, prediction))
    composed, decomposed = (run_coref(f"score gold.conllu {form}.conll --json").stdout for form in ("NFC", "NFD"))
    assert json.loads(decomposed)["muc"]["f1"] == 50
    assert decomposed == composed
    assert (
        json.loads(run_coref("score gold.conllu NFD.conll --json --document ac\u0327a\u0303o").stdout)["conll"] == 100
    )


def test_predicted_clusters_are_scored_against_gold_clusters(run_coref, tmp_path):
    record = {"doc_key": "d", "sentences": [list("abcd")], "clusters": [[[0, 0], [1, 1], [2, 2]]]}
    (tmp_path / "gold.jsonl").write_text(json.dumps(record))
    (tmp_path / "out.jsonl").write_text(json.dumps(record | {"predicted_clusters": [[[0, 0], [1, 1]]]}))
    for gold in ("gold.jsonl", "out.jsonl"):
        result = json.loads(run_coref(f"score {gold} out.jsonl --compare out.jsonl --json").stdout)
        assert (result["muc"]["recall"], result["muc"]["precision"]) == (50, 100)
        assert result["comparison"]["difference"] == 0


def test_semeval_dropped_subjects_are_scored(run_coref, tmp_path):
    def write_semeval(name, zero_label):
        rows = [("Ana", "(1)"), ("dijo", "_"), ("_", zero_label), ("viene", "_"), ("ella", "(1)")]
        lines = ["\t".join([str(number), form, *"_" * 14, label]) for number, (form, label) in enumerate(rows, 1)]
        (tmp_path / name).write_text("\n".join(["#begin document d", *lines, "", "#end document d", ""]))

    def get_recall(predicted):
        return json.loads(run_coref(f"score gold.conll {predicted} --json").stdout)["muc"]["recall"]

    write_semeval("gold.conll", "(1)")
    write_semeval("out.conll", "_")
    run_coref("convert gold.conll -o gold.conllu")
    record = {"doc_key": "d", "sentences": [["Ana", "dijo", "viene", "ella"]], "clusters": [[[0, 0], [3, 3]]]}
    (tmp_path / "overt.jsonl").write_text(json.dumps(record))
    assert list(map(get_recall, ("gold.conll", "gold.conllu", "out.conll", "overt.jsonl"))) == [100, 100, 50, 50]
