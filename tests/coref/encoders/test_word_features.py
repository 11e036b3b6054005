import pytest

from coref.encoders.word_features import WordFeature, extract_word_features, hash_text
from coref.text.language import load_language, load_version_1_language


@pytest.mark.parametrize("code", ["pt", "es", "ca", "gl", "it", "nl"])
def test_version_1_lemmas_are_the_same_in_every_language(code):
    features = extract_word_features(["Países", "casas", "noite", "mês", "casa"], load_version_1_language(code))
    assert features[:, WordFeature.LEMMA].tolist() == [*map(hash_text, ["pais", "casa", "noit", "mes", "casa"])]


@pytest.mark.parametrize(("code", "words"), [("ca", ["casa", "cases"]), ("it", ["libro", "libri"])])
def test_inflection_ending_gives_singular_and_plural_one_lemma(code, words):
    singular, plural = extract_word_features(words, load_language(code))[:, WordFeature.LEMMA]
    assert singular == plural
