import pytest

from augment import align_pairs
from augment.engine import resolve_direction
from augment.pairs import read_pairs, score_links
from augment.projection.links import MAX_ALIGNED_WORDS
from augment.projection.projector import TOO_LONG
from augment.word_alignment import WordAligner
from xlembed.common.errors import UserError


def align_words(source, target, vectors=None):
    (links,) = WordAligner(resolve_direction("es", "pt", vectors)).predict_links([(source.split(), target.split())])
    return links


def test_spelling_outweighs_position():
    assert align_words("Victoria visitó Lisboa", "Lisboa visitou Victoria") == [(0, 2), (1, 1), (2, 0)]


def test_position_disambiguates_repeated_words():
    assert align_words("la casa y la casa", "a casa e a casa") == [(index, index) for index in range(5)]


def test_vectors_link_words_with_dissimilar_spellings(aligned):
    assert (1, 4) in align_words("el perro ve la niña", "a menina vê o cão", aligned)


def test_a_pair_is_aligned_independently_of_its_batch():
    aligner = WordAligner(resolve_direction("es", "pt"))
    short, long = (["el", "perro", "ladra"], ["o", "cão", "ladra"]), (["casa"] * 30, ["casa"] * 40)
    assert aligner.predict_links([long, short])[1] == aligner.predict_links([short])[0]


def test_mentions_of_a_sentence_too_long_to_align_are_dropped(project):
    (target,) = project("[1 Ana] " + "y " * MAX_ALIGNED_WORDS, "Ana", method="links").sentences
    assert list(target.drop_reasons.values()) == [TOO_LONG]


def test_scores_sum_over_the_pairs_that_have_links():
    scores = score_links([[(0, 0), (1, 1)], [(0, 0)]], [[(0, 0), (1, 2), (2, 2), (3, 3)], []])
    assert scores == {"precision": 50, "recall": 25, "f1": pytest.approx(100 / 3)}


@pytest.mark.parametrize("content", ["la casa\ta casa\t0-0 1-1\n", "\ufeffla  casa \ta casa\t0-0 1-1\t\r\n\r\n"])
def test_a_file_with_links_is_scored(tmp_path, content):
    (path := tmp_path / "pairs.tsv").write_bytes(content.encode())
    assert align_pairs(path, "es", "pt").as_dict() == {"links": ["0-0 1-1"], "precision": 100, "recall": 100, "f1": 100}


@pytest.mark.parametrize("content", ['" sí "\t" sim "\t0-0', '""" sí """\t""" sim """\t"0-0"'])
def test_cell_quoting_is_removed_and_quote_tokens_are_kept(tmp_path, content):
    (path := tmp_path / "pairs.tsv").write_text(content, encoding="utf-8")
    assert read_pairs(path) == ([(['"', "sí", '"'], ['"', "sim", '"'])], [[(0, 0)]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\nla casa a casa\n", r":2: expected source words, a tab"),
        ("a\tb\t1-1\n", r":1: .*from 0"),
        ("\n", "no sentence pairs"),
    ],
)
def test_an_invalid_file_error_names_the_line_and_the_fix(tmp_path, content, message):
    (path := tmp_path / "pairs.tsv").write_text(content)
    with pytest.raises(UserError, match=message):
        align_pairs(path, "es", "pt")


def test_f1_on_real_pairs_is_above_75(data):
    assert align_pairs(data / "word-alignment" / "xlwa.es-pt.tsv", "es", "pt").scores["f1"] > 75


def test_a_pair_with_an_empty_side_has_no_links(tmp_path):
    (path := tmp_path / "pairs.tsv").write_text("la casa\ta casa\n\tum gato\nun gato\t\nel perro\to cão\n", "utf-8")
    assert list(align_pairs(path, "es", "pt").iter_lines()) == ["0-0 1-1", "", "", "0-0 1-1"]
