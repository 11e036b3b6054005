import re

import pytest

from coref.corpus.formats import read_corpus
from coref.text.joining import join, text_of
from coref.text.language import load_language, load_version_1_language
from coref.text.normalise import normalise
from coref.text.tokenizer import tokenize

PT = load_language("pt")


def get_normalised_forms(words, language=PT):
    return [form for form, _ in normalise(words, language)]


def tokenize_words(text, language=PT):
    return [word for token in tokenize(text, language) for word in token.words]


def test_raw_text_and_both_corpus_conventions_give_the_same_words():
    raw = tokenize_words("Na Secretaria da Fazenda, disse-lhe «além disso» — e foi levá-lo…")
    universal = re.split(" ", 'Em a Secretaria de a Fazenda , disse lhe " além de isso " - e foi levá lo ...')
    corref = re.split(" ", "em a Secretaria da Fazenda , disse -lhe “além disso isso Â” --e foi levá -lo ...")
    assert (
        get_normalised_forms(raw)
        == get_normalised_forms(universal)
        == get_normalised_forms(corref)
        == [*universal[:-3], "levar", "lo", "..."]
    )


def test_each_word_has_the_index_of_its_source_word():
    assert normalise(["Fim", "da", "a", "", "do", "50%"], PT) == [
        ("Fim", 0), ("de", 1), ("a", 2), ("de", 4), ("o", 4), ("50", 5), ("%", 5),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("lang", "words", "text"),
    [
        ("pt", "Em a casa de ele , disse -lhe : “ foi a a feira ” .", "Na casa dele, disse-lhe: “foi à feira”."),
        ("pt", "fim da a festa por o rio ( 50 % )", "fim da festa pelo rio (50%)"),
        ("pt", "quer levar lo , faria lo , viram o .", "quer levá-lo, fá-lo-ia, viram-no."),
        ("pt", "que lhe disse em um dia de O Globo", "que lhe disse em um dia de O Globo"),
        ("es", '¿ Va a el cine de El País " hoy " ?', '¿Va al cine de El País "hoy"?'),
        ("es", "dar se lo , diciendo le hacer lo que cuando se ve", "dárselo, diciéndole hacer lo que cuando se ve"),
        ("ca", "l' home de el poble", "l'home del poble"),
        ("ca", "se ne va a veure se .", "se'n va a veure's."),
        ("gl", "dixo lle que en a casa produciron se .", "díxolle que na casa producíronse."),
        ("it", "la casa di l' uomo", "la casa dell'uomo"),
    ],
)
def test_joining_gives_standard_spelling(lang, words, text):
    tokens = join(words.split(), load_language(lang))
    assert text_of(tokens) == text
    assert [*token.words for token in tokens] == words.split()
    assert all(text[token.start : token.end] == token.form for token in tokens)


@pytest.mark.parametrize(
    ("filename", "lang"),
    [("ancora-es/dev.conllu", "es"), ("ancora-ca/dev.conllu", "ca"), ("corref-pt/dev.conll", "pt")],
)
def test_real_sentences_normalise_identically_from_text_and_from_words(data, filename, lang):
    language, matches = load_language(lang), []
    for document in read_corpus(data / filename):
        for sentence in document.sentences:
            words = [word.form for word in document.words[sentence.start : sentence.end] if not word.empty]
            text = sentence.text or text_of(join(words, language))
            matches.append(
                get_normalised_forms(words, language) == get_normalised_forms(tokenize_words(text, language), language)
            )
    assert sum(matches) / len(matches) > 0.98


def test_elided_corpus_word_stays_whole_except_for_version_1_models():
    assert get_normalised_forms(["l’", "home"], load_language("ca")) == ["l'", "home"]
    assert get_normalised_forms(["l'", "home"], load_version_1_language("ca")) == ["l", '"', "home"]
