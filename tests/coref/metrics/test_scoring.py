import random
from dataclasses import replace
from itertools import islice

import pytest

from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.formats import read_corpus
from coref.corpus.raw_text import read_raw
from coref.metrics import assignment
from coref.metrics.retokenising import project_onto_tokens
from coref.metrics.scores import METRICS
from coref.metrics.scoring import Settings, compare, score
from coref.metrics.significance import apply_holm_correction, pool_scores
from coref.text.language import load_language
from xlembed.common.errors import UserError

EXACT = Settings.official("conll")


def build_document(*entities, id="d", words="abcdefghi"):
    """Return a document of one-letter `words`. Each of `entities` lists the letters of its one-word mentions."""
    chains = [
        Entity(entity, [Mention(words.index(letter), words.index(letter) + 1) for letter in entity])
        for entity in entities
    ]
    return Document(id, [Word(form) for form in words], [Sentence(0, len(words))], chains)


def test_pradhan_worked_example():
    metrics = score([build_document("abc", "defg")], [build_document("ab", "cd", "fghi")], EXACT).metrics
    expected = {
        "muc": (2 / 5, 2 / 5),
        "bcub": (35 / 84, 4 / 8),
        "ceafm": (4 / 7, 4 / 8),
        "ceafe": (1.3 / 2, 1.3 / 3),
        "lea": (5 / 21, 1 / 3),
        "blanc": ((2 / 9 + 8 / 12) / 2, (2 / 8 + 8 / 20) / 2),
        "mentions": (6 / 7, 6 / 8),
    }
    for name, fractions in expected.items():
        assert (metrics[name].recall / 100, metrics[name].precision / 100) == pytest.approx(fractions), name


# Each value is (recall, precision). BLANC is the mean of its link and non-link components.
EDGE_CASES = {
    "all merged": (
        ["abc", "de"],
        ["abcde"],
        {
            "muc": (1, 3 / 4),
            "bcub": (1, 13 / 25),
            "ceafm": (3 / 5, 3 / 5),
            "ceafe": (3 / 8, 3 / 4),
            "lea": (1, 4 / 10),
            "blanc": (1 / 2, 4 / 10 / 2),
        },
    ),
    "all singletons": (
        ["abc", "de"],
        list("abcde"),
        {
            "muc": (0, 0),
            "bcub": (2 / 5, 1),
            "ceafm": (2 / 5, 2 / 5),
            "ceafe": (7 / 6 / 2, 7 / 6 / 5),
            "lea": (0, 0),
            "blanc": (1 / 2, 6 / 10 / 2),
        },
    ),
    "gold without links": (
        list("abc"),
        ["ab", "c"],
        {
            "muc": (0, 0),
            "bcub": (1, 2 / 3),
            "ceafm": (2 / 3, 2 / 3),
            "ceafe": (5 / 3 / 3, 5 / 3 / 2),
            "lea": (1 / 3, 1 / 3),
            "blanc": (2 / 3, 1),
        },
    ),
    "gold without non-links, one twinless mention on each side": (
        ["abc"],
        ["abd"],
        {
            "muc": (1 / 2, 1 / 2),
            "bcub": (4 / 9, 4 / 9),
            "ceafm": (2 / 3, 2 / 3),
            "ceafe": (2 / 3, 2 / 3),
            "lea": (1 / 3, 1 / 3),
            "blanc": (1 / 3, 1 / 3),
            "mentions": (2 / 3, 2 / 3),
        },
    ),
    "greedy alignment is not optimal": (
        ["abcde", "fg"],
        ["abcfg", "de"],
        {"ceafm": (4 / 7, 4 / 7), "ceafe": (4 / 7, 4 / 7)},
    ),
    "no common mention": (["ab"], ["cd"], dict.fromkeys(METRICS, (0, 0))),
    "empty prediction": (["ab", "c"], [], dict.fromkeys(METRICS, (0, 0))),
}


@pytest.mark.parametrize(("gold", "predicted", "expected"), EDGE_CASES.values(), ids=EDGE_CASES)
def test_edge_cases_have_their_worked_values(gold, predicted, expected):
    metrics = score([build_document(*gold)], [build_document(*predicted)], EXACT).metrics
    for name, fractions in expected.items():
        assert (metrics[name].recall / 100, metrics[name].precision / 100) == pytest.approx(fractions), name


def test_blanc_without_gold_links_follows_the_reference_scorer():
    gold, predicted = [build_document(*"abc")], [build_document("ab", "c")]
    blanc = score(gold, predicted, replace(EXACT, reference="corefud")).metrics["blanc"]
    assert (blanc.recall, blanc.precision) == pytest.approx((100 / 3, 50))  # the link component counts as 0


def test_singletons_are_removed_from_both_sides():
    gold, predicted = [build_document("ab", "c", "de")], [build_document("ab", "d", "e", "f")]
    metrics = score(gold, predicted, replace(EXACT, singletons=False)).metrics
    assert {(metrics[name].recall, metrics[name].precision) for name in ("muc", "bcub", "ceafe", "lea")} == {(50, 100)}


@pytest.mark.parametrize(
    ("mention", "matching_modes"),
    [
        (Mention(0, 3, 1), {"exact", "partial", "head"}),
        (Mention(0, 3, 0), {"exact", "partial"}),
        (Mention(1, 3, 1), {"partial", "head"}),
        (Mention(1, 3, 2), {"partial"}),
        (Mention(1, 4, 1), {"head"}),
        (Mention(2, 3, 2), set()),
    ],
)
def test_match_modes(mention, matching_modes):
    gold, predicted = (
        [replace(build_document(), entities=[Entity("1", [first, Mention(5, 6, 5)])])]
        for first in (Mention(0, 3, 1), mention)
    )
    for mode in ("exact", "partial", "head"):
        recall = score(gold, predicted, Settings(match=mode)).metrics["mentions"].recall
        assert recall == (100 if mode in matching_modes else 50), mode


@pytest.mark.parametrize(("zeros", "recall"), [("dependency", 100), ("position", 50)])
def test_zero_at_another_position_matches_only_by_dependency(zeros, recall):
    def build_with_zero(index):
        words = [Word(form) for form in "abc"]
        words.insert(index, Word("_", deps="2:nsubj", empty=True))
        return Document(
            "d", words, [Sentence(0, 4)], [Entity("1", [Mention(0, 1, 0), Mention(index, index + 1, index)])]
        )

    assert score([build_with_zero(1)], [build_with_zero(2)], Settings(zeros=zeros)).metrics["mentions"].recall == recall


def test_cai_strube_drops_spurious_singletons_and_adds_missed_mentions():
    settings = replace(EXACT, twinless="cai-strube")
    assert score([build_document("ab")], [build_document("ab", "c", "d")], settings).conll == 100
    metrics = score([build_document("abc")], [build_document("abd")], settings).metrics
    assert (metrics["bcub"].recall, metrics["bcub"].precision) == pytest.approx(
        (100 * 5 / 9, 100 * (4 / 3 + 1 / 3 + 1) / 4)
    )
    assert (metrics["ceafm"].recall, metrics["ceafm"].precision) == pytest.approx((100 * 2 / 3, 100 * 2 / 4))


def test_duplicate_span_follows_the_reference_scorer():
    gold, predicted = [build_document("ab", "cd")], [build_document("ab", "bcd")]
    assert score(gold, predicted, EXACT).conll == 100  # only the first prediction of a gold span counts
    assert score(gold, predicted, replace(EXACT, reference="corefud")).metrics["muc"].recall == 50


@pytest.mark.parametrize("settings", [EXACT, Settings()])
def test_empty_and_minimal_documents_are_scored(settings):
    documents = [
        build_document(id="none"),
        build_document("a", id="one", words="a"),
        Document("empty"),
        build_document("ab"),
    ]
    scores = score(documents, documents, settings)
    assert (scores.conll, score(documents[:1], documents[:1], settings).conll) == (100, 0)
    assert scores.interval() == (0, 100)


def test_documents_are_paired_by_id_and_can_be_selected():
    gold = [build_document("ab", id="x"), build_document("cd", id="y")]
    assert score(gold, gold[::-1], EXACT).conll == 100
    assert [document.id for document in score(gold, gold[1:], EXACT, only={"y"}).documents] == ["y"]
    with pytest.raises(UserError, match="the document 'x' is missing"):
        score(gold, gold[1:], EXACT)
    with pytest.raises(UserError, match="no document 'yy'; the nearest is 'y'"):
        score(gold, gold, EXACT, only={"yy"})


def test_documents_without_ids_are_paired_in_order():
    assert (
        score(
            [replace(build_document("ab", id="gold"), has_explicit_id=False)], [build_document("ab", id="out")], EXACT
        ).conll
        == 100
    )


def test_different_forms_are_an_error_only_for_corefud():
    gold, predicted = [build_document("ab")], [build_document("ab", words="abcdefghx")]
    assert score(gold, predicted, EXACT).conll == 100
    with pytest.raises(UserError, match="the gold has 'i' where the prediction has 'x'"):
        score(gold, predicted, Settings())


def test_different_word_count_is_always_an_error():
    with pytest.raises(UserError, match=r"has 3 words, and 9 in the gold; .*--align characters"):
        score([build_document("ab")], [build_document("ab", words="abc")], EXACT)


def test_head_matching_warns_about_missing_heads(caplog):
    gold = replace(build_document(), entities=[Entity("1", [Mention(0, 2), Mention(3, 4)])])
    score([gold], [gold], Settings(), language=load_language("pt"))
    assert not caplog.records
    score([gold], [gold], Settings())
    assert "their first word is the head" in caplog.text


def test_different_tokenisations_are_aligned_by_characters():
    gold = build_document("ab", "de", words="abcde")
    predicted = Document("d", [Word(form) for form in ("a", "b", "cd", "e")], [Sentence(0, 2), Sentence(2, 4)])
    predicted.entities = [Entity("1", [Mention(0, 1), Mention(1, 2)]), Entity("2", [Mention(2, 3), Mention(3, 4)])]
    assert score([gold], [predicted], replace(EXACT, align="characters")).metrics["mentions"].recall == 75


def test_unknown_setting_value_is_rejected():
    with pytest.raises(UserError, match="did you mean 'head'"):
        Settings(match="heads")


def build_corpus(correct, size=30):
    return [
        build_document(*(("abc", "de") if index in correct else ("ad", "be")), id=str(index)) for index in range(size)
    ]


def test_interval_contains_the_score_and_narrows_with_more_documents():
    small, large = (
        score(build_corpus(range(index), index), build_corpus(range(0, index, 2), index), EXACT) for index in (20, 320)
    )
    (low, high), (narrow_low, narrow_high) = small.interval(), large.interval()
    assert low < narrow_low < small.conll < narrow_high < high
    assert (high - low) / (narrow_high - narrow_low) == pytest.approx(4, rel=0.2)
    assert small.interval() == (low, high)


def test_paired_test_matches_the_exact_p_value():
    gold = build_corpus(range(30))
    better, worse = (score(gold, build_corpus(range(correct)), EXACT) for correct in (20, 16))
    result = compare(better, worse)
    assert result.difference == pytest.approx(better.conll - worse.conll)
    assert result.interval[0] < result.difference < result.interval[1]
    assert result.p_value == pytest.approx(2 / 2**4, abs=0.01)
    assert compare(better, better).p_value == 1
    with pytest.raises(UserError, match="same documents"):
        compare(better, score(gold[1:], gold[1:], EXACT))


def test_holm_correction_is_monotone_and_capped():
    assert apply_holm_correction([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert apply_holm_correction([0.6, 0.7]) == [1, 1]


def test_pooling_sums_counts_by_document():
    pooled = pool_scores([score([build_document("abc")], [build_document(entity)], EXACT) for entity in ("abc", "ab")])
    assert len(pooled.documents) == 1
    assert (pooled.metrics["muc"].recall, pooled.metrics["muc"].precision) == (75, 100)


def test_sparse_assignment_equals_dense_assignment(monkeypatch):
    rng = random.Random(0)
    matrices = [{(rng.randrange(20), rng.randrange(12)): rng.random() for _ in range(30)} for _ in range(20)]
    dense = [sorted(assignment.solve_assignment(matrix, 20, 12)) for matrix in matrices]
    monkeypatch.setattr(assignment, "MAX_DENSE_CELLS", 0)
    assert [sorted(assignment.solve_assignment(matrix, 20, 12)) for matrix in matrices] == dense


def test_gold_labels_survive_a_raw_text_round_trip(data):
    gold, spanish = list(islice(read_corpus(data / "ancora-es/dev.conllu"), 30)), load_language("es")
    raw = [
        read_raw(" ".join(sentence.text for sentence in document.sentences), spanish, document.id) for document in gold
    ]
    scores = score(gold, map(project_onto_tokens, raw, gold, strict=True), Settings(match="exact", align="characters"))
    assert scores.conll > 99.5
