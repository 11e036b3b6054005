import sys

import pytest

from coref.corpus.formats.registry import detect_format, read_corpus, serialize_corpus, write_corpus
from xlembed.common.errors import UserError


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.CONLLU", "conllu"),
        ("a.v4_gold_conll", "conll"),
        ("a.jsonl", "jsonl"),
        ("a.tsv", "webanno"),
        ("a.txt", "text"),
    ],
)
def test_format_is_inferred_from_the_suffix(name, format):
    assert detect_format(name) == format


def test_an_unknown_suffix_or_format_is_an_error():
    with pytest.raises(UserError, match="--format"):
        detect_format("a.key")
    with pytest.raises(UserError, match="did you mean 'conllu'"):
        detect_format("a.key", "conll-u")


def test_directory_yields_corpus_files_but_not_a_readme(build_document, tmp_path):
    for name in ("b/two.conll", "a.conllu", ".hidden/three.conll"):
        write_corpus([build_document("a", id=name)], tmp_path / name)
    (tmp_path / "README.txt").write_text("Notes.")
    assert [document.id for document in read_corpus(tmp_path)] == ["a.conllu", "b/two.conll"]
    assert [document.id for document in read_corpus(tmp_path, "text", language="pt")] == ["README"]


def test_raw_text_needs_a_language(read_saved):
    with pytest.raises(UserError, match="--lang"):
        read_saved("Olá.", "a.txt")
    assert [word.form for word in read_saved("Gosto do mar", "a.txt", language="pt")[0].words] == [
        "Gosto",
        "de",
        "o",
        "mar",
    ]


@pytest.mark.parametrize("written", ["conllu", "conll", "jsonl", "webanno"])
@pytest.mark.parametrize("expected", ["conllu", "conll", "jsonl", "webanno"])
def test_wrong_format_error_names_the_expected_format(read_saved, build_document, written, expected):
    text = "".join(serialize_corpus([build_document("a b")], written, "out")) if written != expected else ""
    with pytest.raises(UserError, match=r"expected|JSON Lines has"):
        read_saved(text, "a.data", format=expected)


def test_documents_are_streamed(build_document, tmp_path):
    path = tmp_path / "a.conllu"
    write_corpus([build_document("a"), build_document("b")], path)
    path.write_text(path.read_text() + "damaged\n")
    assert next(read_corpus(path)).words[0].form == "a"


def test_failed_write_preserves_the_output_and_removes_temporary_files(build_document, tmp_path):
    def generate_then_fail():
        yield build_document("a")
        raise UserError("stop")

    (tmp_path / "out.conll").write_text("old")
    for name, format in (("out.conll", None), ("directory", "webanno")):
        with pytest.raises(UserError, match="stop"):
            write_corpus(generate_then_fail(), tmp_path / name, format)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.conll", "old")]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_unwritable_directory_raises_without_blocking(build_document):
    with pytest.raises(OSError, match="/proc"):
        write_corpus([build_document("a")], "/proc/out.jsonl")


def test_an_output_never_replaces_a_file_of_an_input_directory(build_document, tmp_path):
    write_corpus([build_document("a")], tmp_path / "a.conll")
    with pytest.raises(UserError, match="would replace the input"):
        write_corpus([], tmp_path / "a.conll", inputs=[tmp_path])
