import random

import pytest

from augment.pairs import read_pairs
from augment.translators.precomputed import PrecomputedTranslations, check_line_order
from xlembed.common.errors import UserError

SENTENCES, LINES = zip(
    ("El tren salió de la estación con retraso.", "O trem saiu da estação com atraso."),
    ("Llovía.", "Chovia."),
    ("Los pasajeros pidieron explicaciones al conductor.", "Os passageiros pediram explicações ao condutor."),
    ("Nadie respondió.", "Ninguém respondeu."),
    ("La compañía publicó un comunicado por la tarde.", "A companhia publicou um comunicado à tarde."),
    ("Prometió devolver el dinero.", "Prometeu devolver o dinheiro."),
    ("Ana todavía espera.", "Ana ainda espera."),
    strict=True,
)


@pytest.fixture
def read_translations(tmp_path):
    def read_translations(content, sources=("uno", "dos"), encoding="utf-8"):
        (path := tmp_path / "lines.txt").write_bytes(content)
        return [
            translation.text for translation in PrecomputedTranslations(path, len(sources), encoding).read_next(sources)
        ]

    return read_translations


@pytest.mark.parametrize(
    "content",
    ["é um\ndois\n", "e\u0301 um\ndois", "\ufeffé um\r\ndois\r\n", "é um\rdois\r", " é\u00a0 um\t\ndois\n\n\n"],
)
def test_line_endings_whitespace_and_unicode_forms_are_normalised(read_translations, content):
    assert read_translations(content.encode()) == ["é um", "dois"]


def test_only_a_line_break_ends_a_line(read_translations):
    assert read_translations("a\u2028b\x0cc\nd\n".encode()) == ["a b c", "d"]


def test_an_empty_line_is_a_failed_translation(read_translations):
    assert read_translations(b"\ndois\n") == ["", "dois"]


@pytest.mark.parametrize(("content", "lines"), [(b"um\n", 1), (b"um\n\ndois\n", 3), (b"", 0)])
def test_a_wrong_line_count_is_an_error(read_translations, content, lines):
    with pytest.raises(UserError, match=f"has {lines} lines, and the corpus has 2 sentences"):
        read_translations(content)


def test_another_encoding_must_be_named(read_translations):
    content = "um\né\n".encode("cp1252")
    with pytest.raises(UserError, match=r"lines\.txt:2: .*--encoding"):
        read_translations(content)
    assert read_translations(content, encoding="cp1252") == ["um", "é"]


def test_the_exported_file_itself_is_refused(read_translations):
    with pytest.raises(UserError, match="the source sentences themselves"):
        read_translations(b"a\nb\nc\nd\ne\n", "abcde")


@pytest.fixture
def check_order(tmp_path):
    def check_lines(lines, sentences=SENTENCES):
        (path := tmp_path / "lines.txt").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        check_line_order(path, sentences)

    return check_lines


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Tradução", *LINES[:-1]], ":1: .*sentence 1 is translated on line 2"),
        ([*LINES[:2], *LINES[3:], ""], ":4: .*sentence 4 is translated on line 3"),
        ([f"{LINES[0]} {LINES[1]}", *LINES[2:], ""], ":2: .*sentence 2 is translated on line 1"),
        ([*LINES[:2], "", *LINES[2:-1]], ":4: .*sentence 4 is translated on line 5"),
    ],
)
def test_shifted_lines_are_an_error_that_names_the_first(check_order, lines, message):
    check_order(LINES)
    check_order([LINES[0], "", "", *LINES[3:]])
    with pytest.raises(UserError, match=message):
        check_order(lines)


def test_human_translations_pass_only_in_their_order(check_order, data):
    pairs, _ = read_pairs(data / "word-alignment" / "xlwa.es-pt.tsv")
    sentences, lines = ([" ".join(words) for words in side] for side in zip(*pairs, strict=True))
    check_order(lines, sentences)
    with pytest.raises(UserError, match="sentence 102 is translated on line 101"):
        check_order([*lines[:100], *lines[101:], ""], sentences)
    with pytest.raises(UserError, match="in the same order"):
        check_order(random.Random(0).sample(lines, len(lines)), sentences)
