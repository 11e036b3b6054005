import logging

import numpy as np
import pytest

import xlembed
from xlembed.common.errors import UserError
from xlembed.dictionary import read_dictionary
from xlembed.preprocessing import normalise_rows
from xlembed.seeds import load_bundled_dictionary
from xlembed.vectors import Vectors, normalise_case

LANGUAGES = ("xx", "yy")


def compute_precision(alignment):
    return np.mean(alignment.source.translations[:, 0] == np.arange(len(alignment.source.vectors)))


@pytest.mark.parametrize("options", [{}, {"preset": "muse"}, {"abtt": 2}, {"exact": True, "refinements": 0}])
def test_dictionary_seed_aligns_held_out_words_in_both_directions(synthetic, options):
    alignment = xlembed.align(
        *synthetic.files, dictionary=synthetic.pairs[:100], evaluation=synthetic.pairs[100:], **options
    )
    assert alignment.record["metrics"]["p_at_1"] > 98
    assert alignment.translate("lmn", source="yy")[0][0] == "bcd"


def test_muse_preset_only_rotates_the_source(synthetic):
    alignment = xlembed.align(
        synthetic.source, synthetic.target, languages=LANGUAGES, dictionary=synthetic.pairs, preset="muse"
    )
    before, after = normalise_rows(synthetic.source.matrix), alignment.vectors("xx").matrix
    assert np.allclose(after @ after.T, before @ before.T, atol=1e-4)
    assert np.allclose(alignment.vectors("yy").matrix, normalise_rows(synthetic.target.matrix), atol=1e-6)


def test_refinement_improves_on_a_noisy_seed(make_languages):
    source, target = make_languages(noise=0.3)
    noisy = list(zip(source.words[:40], target.words[:28] + target.words[200:212], strict=True))
    before, after = (
        compute_precision(
            xlembed.align(source, target, languages=LANGUAGES, dictionary=noisy, preset="muse", refinements=count)
        )
        for count in (0, 5)
    )
    assert before < 0.95 < after


def test_evaluation_dictionary_does_not_affect_the_mapping(synthetic, aligned_directory):
    scored = xlembed.align(
        *synthetic.files, dictionary=synthetic.directory / "train.txt", evaluation=synthetic.directory / "test.txt"
    )
    assert np.array_equal(scored.vectors("xx").matrix, xlembed.load(aligned_directory).vectors("xx").matrix)


def test_identical_words_are_the_default_seed(synthetic):
    target = Vectors(synthetic.source.words[:60] + synthetic.target.words[60:], synthetic.target.matrix)
    assert compute_precision(xlembed.align(synthetic.source, target, languages=LANGUAGES)) > 0.98


def test_es_pt_is_seeded_from_the_bundled_dictionary(synthetic, caplog):
    caplog.set_level(logging.INFO)
    different_pairs = [pair for pair in load_bundled_dictionary("pt", "es").pairs if pair[0] != pair[1]][:400]
    source, target = (list(words) for words in zip(*different_pairs, strict=True))
    vectors = Vectors(source, synthetic.source.matrix), Vectors(target, synthetic.target.matrix)
    assert compute_precision(xlembed.align(*vectors, languages=("pt", "es"), preset="muse")) > 0.98
    assert "dictionary pairs and 0 identical words" in caplog.text


@pytest.mark.parametrize("languages", [("es", "pt"), ("pt", "es")])
def test_bundled_dictionaries_contain_no_test_word(data, languages):
    test_words = {
        normalise_case(word) for path in data.glob("dictionaries/*.test.txt") for word in path.read_text().split()
    }
    assert len(test_words) > 2000
    assert test_words.isdisjoint(
        normalise_case(word) for pair in load_bundled_dictionary(*languages).pairs for word in pair
    )


def test_scrambled_dictionary_logs_a_warning(synthetic, caplog):
    xlembed.align(*synthetic.files, dictionary=synthetic.pairs)
    assert "probably wrong" not in caplog.text
    xlembed.align(*synthetic.files, dictionary=zip(synthetic.source.words, synthetic.target.words[::-1], strict=True))
    assert "probably wrong" in caplog.text


def test_self_learning_aligns_from_five_pairs(synthetic):
    assert compute_precision(xlembed.align(*synthetic.files, dictionary=synthetic.pairs[:5])) > 0.98


@pytest.mark.parametrize("seed", range(2))
def test_unsupervised_preset_ignores_spelling_and_order(synthetic, seed):
    order = np.random.default_rng(seed).permutation(400)
    misleading = Vectors(synthetic.source.words, synthetic.target.matrix[order])
    alignment = xlembed.align(synthetic.source, misleading, languages=LANGUAGES, preset="unsupervised", seed=seed)
    assert np.mean(order[alignment.source.translations[:, 0]] == np.arange(400)) > 0.98


@pytest.mark.parametrize("options", [{"preset": "unsupervised"}, {"dictionary": [("aaa", "kkk"), ("aab", "kkl")]}])
def test_unrelated_spaces_do_not_converge(synthetic, make_languages, options):
    with pytest.raises(UserError, match="did not converge"):
        xlembed.align(synthetic.source, make_languages(seed=1)[1], languages=LANGUAGES, **options)


def test_rare_corpus_words_use_the_same_transform(synthetic):
    corpus_words = {"xx": {"dij"}, "yy": {"nst"}}
    alignment = xlembed.align(
        *synthetic.files, dictionary=synthetic.pairs[:100], max_words=200, corpus_words=corpus_words
    )
    assert len(alignment.vectors("xx")) == 201
    assert alignment.translate("dij")[0][0] == "nst"


@pytest.mark.parametrize(
    ("names", "languages"),
    [
        (("cc.es.300.vec", "wiki.pt.vec"), ("es", "pt")),
        (("spanish.txt", "glove_PT.txt"), ("es", "pt")),
        (("wiki.ast.vec", "glg.vec"), ("ast", "gl")),
        (("source.vec", "target.vec"), ("source", "target")),
    ],
)
def test_languages_are_inferred_from_file_names(synthetic, tmp_path, names, languages):
    copies = [file.copy(tmp_path / name) for file, name in zip(synthetic.files, names, strict=True)]
    assert xlembed.align(*copies, dictionary=synthetic.pairs).languages == languages


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "share no words"),
        ({"max_words": 6}, "xx.vec: the vocabulary has 6 words, fewer than the 10 neighbours"),
        ({"preset": "mose"}, "did you mean 'muse'"),
        ({"refinement": 2}, "did you mean 'refinements'"),
        ({"neighbours": 0}, "neighbours must be 1 or more"),
        ({"languages": ("es", "es")}, "two different languages"),
        ({"corpus_words": {"fr": {"mot"}}}, "--corpus is for fr"),
        ({"preset": "unsupervised", "dictionary": [("aaa", "kkk")]}, "uses no dictionary"),
        ({"dictionary": []}, "no word pairs"),
    ],
)
def test_invalid_input_raises_with_its_cause(synthetic, options, message):
    with pytest.raises(UserError, match=message):
        xlembed.align(*synthetic.files, **options)


def test_invalid_in_memory_vectors_are_rejected(synthetic):
    for matrix, message in (
        (synthetic.target.matrix[:, :8], "8 dimensions"),
        (synthetic.target.matrix * np.nan, "NaN"),
    ):
        with pytest.raises(UserError, match=message):
            xlembed.align(synthetic.source, Vectors(synthetic.target.words, matrix), languages=LANGUAGES)


def test_real_vector_excerpt_aligns_from_identical_words(data):
    files = data / "vectors" / "es.vec", data / "vectors" / "pt.vec"
    pairs = read_dictionary(data / "dictionaries" / "wikdict.es-pt.train.txt").pairs
    alignment = xlembed.align(*files, start="identical", max_words=1500, evaluation=pairs)
    assert alignment.record["metrics"]["p_at_1"] > 90
    assert alignment.translate("calle")[0][0] == "rua"
