"""Directories as inputs and outputs."""

from pathlib import Path

import pytest

from coref.corpus.formats.registry import list_corpus_files, read_corpus, write_corpus
from xlembed.common.errors import UserError


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("Olá.", encoding="utf-8")


def list_names(directory, *arguments):
    return [file.relative_to(directory).as_posix() for file in list_corpus_files(directory, *arguments)]


def test_markdown_files_are_raw_text(tmp_path):
    create_files(tmp_path, "a.txt", "b.md", "c.markdown", "settings.json")
    assert [(document.id, document.text) for document in read_corpus(tmp_path, language="pt")] == [
        (id, "Olá.") for id in "abc"
    ]


@pytest.mark.parametrize(("name", "format"), [("a.txt", "text"), ("b/a.md", "text"), ("a.tsv", "webanno")])
def test_mixed_formats_are_named_in_an_error(tmp_path, name, format):
    create_files(tmp_path, name, "out.jsonl")
    with pytest.raises(UserError, match=rf"both out\.jsonl and .*{Path(name).name}; .* jsonl or --format {format}"):
        list_corpus_files(tmp_path)
    assert (list_names(tmp_path, format), list_names(tmp_path, "jsonl")) == ([name], ["out.jsonl"])


def test_an_excluded_file_is_not_a_conflict(tmp_path):
    create_files(tmp_path, "a.txt", "out.jsonl")
    assert list_corpus_files(tmp_path, exclude=[tmp_path / "out.jsonl"]) == [tmp_path / "a.txt"]


def test_documentation_beside_a_corpus_is_not_a_conflict(tmp_path):
    create_files(tmp_path, "README.md", "LICENSE.txt", "readme.pt.txt", "a.conllu")
    assert list_names(tmp_path) == ["a.conllu"]


def test_symbolic_links_are_followed_once_and_protected(tmp_path):
    create_files(tmp_path, "in/real/a.txt", "elsewhere/b.txt")
    for link, target in (("in/linked", "elsewhere"), ("in/alias", "in/real"), ("elsewhere/cycle", "in")):
        (tmp_path / link).symlink_to(tmp_path / target)
    assert list_names(tmp_path / "in") == ["linked/b.txt", "real/a.txt"]
    with pytest.raises(UserError, match="would replace the input"):
        write_corpus([], tmp_path / "elsewhere/b.txt", inputs=[tmp_path / "in"])


def test_a_dangling_link_is_an_error(tmp_path):
    (tmp_path / "a.txt").symlink_to(tmp_path / "missing")
    with pytest.raises(FileNotFoundError, match=r"a\.txt"):
        list(read_corpus(tmp_path, language="pt"))


def test_an_unreadable_subdirectory_is_an_error(tmp_path, monkeypatch):
    create_files(tmp_path, "a.txt", "private/b.txt")
    iterdir = Path.iterdir

    def deny_private(directory):  # a mode of 0 would not restrict root
        if directory.name == "private":
            raise PermissionError(13, "Permission denied")
        return iterdir(directory)

    monkeypatch.setattr(Path, "iterdir", deny_private)
    with pytest.raises(UserError, match=r"private: cannot list the directory \(Permission denied\)"):
        list_corpus_files(tmp_path)


def test_each_document_gets_a_file_despite_duplicate_or_long_ids(build_document, tmp_path):
    ids = ["a-3", "a", "a", "a", "", "語" * 200, "語" * 200]
    write_corpus([build_document(f"w{index}", id=id) for index, id in enumerate(ids)], tmp_path / "out", "text")
    assert sorted(file.read_text() for file in (tmp_path / "out").iterdir()) == [f"w{index}" for index in range(7)]
