import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coref.corpus.raw_text import read_raw
from coref.text.language import load_language
from coref.text.normalise import normalise
from coref.text.tokenizer import MAX_SENTENCE_TOKENS, split_sentences, tokenize


def read_words(text, lang="pt"):
    return " ".join(word for token in tokenize(text, load_language(lang)) for word in token.words)


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("pt", "Do rio à foz, nele e PELA mão", "De o rio a a foz , em ele e POR A mão"),
        ("pt", "disse-lhe dirigi-lo fizeram-no deu-lho", "disse lhe dirigi lo fizeram o deu lhe o"),
        ("pt", "dar-lhe-ei fá-lo-ia vendê-lo-á", "darei lhe faria lo venderá lo"),
        ("pt", "segunda-feira bem-te-vi PT-SE Série-A", "segunda-feira bem-te-vi PT-SE Série-A"),
        (
            "pt",
            "nos últimos anos nos disse que nos vemos nos EUA",
            "em os últimos anos nos disse que nos vemos em os EUA",
        ),
        ("pt", "não consigo ver e levou consigo tudo", "não consigo ver e levou com si tudo"),
        ("pt", "tu deste o pelo pelo fim deste ano", "tu deste o pelo por o fim de este ano"),
        ("pt", "Sr. J. Silva, art. 5º, n.º 2, R$ 1.200,50", "Sr. J. Silva , art. 5º , n.º 2 , R$ 1.200,50"),
        (
            "pt",
            "(https://a.pt/do?x=1), a@b.com [CLIENTE_1] {{nome}}",
            "( https://a.pt/do?x=1 ) , a@b.com [CLIENTE_1] {{nome}}",
        ),
        ("pt", "Banco S/A. Lei n° 8.666/93 e/ou", "Banco S/A . Lei n° 8.666/93 e / ou"),
        ("pt", "VÊ-LO DIZ-LHE DIRIGI-LO DELE", "VÊ LO DIZ LHE DIRIGI LO DE ELE"),
        ("pt", "sim👩‍👩‍👧🇧🇷👍🏽", "sim 👩‍👩‍👧 🇧🇷 👍🏽"),
        ("es", "Del mar al río", "De el mar a el río"),
        ("es", "dárselo enfrentarse diciéndoles oírla dígame", "dar se lo enfrentar se diciendo les oír la diga me"),
        ("es", "Carlos parte con suerte y compañeros órganos", "Carlos parte con suerte y compañeros órganos"),
        ("ca", "l'home dels ulls vol donar-li", "l' home de els ulls vol donar li"),
        ("ca", "anar-se’n veure's porta'ls se'n va col·legi", "anar se ne veure se porta los se ne va col·legi"),
        ("ca", "d’«Els Segadors» a McDonald's", "d’ « Els Segadors » a McDonald's"),
        ("gl", "coa nai polo mar", "con a nai por o mar"),
        ("gl", "viuno díxolle producíronse facelo", "viu o dixo lle produciron se face lo"),
        ("gl", "a parte do modelo escala aquela base", "a parte de o modelo escala aquela base"),
        ("it", "dell’uomo nella casa per vederlo parla", "di l' uomo in la casa per veder lo parla"),
        ("en", "do not split", "do not split"),
    ],
)
def test_words_are_split_as_universal_dependencies_does(lang, text, expected):
    assert read_words(text, lang) == expected


@pytest.mark.parametrize(
    "sentences",
    [
        ["O Sr. Silva leu o art. 5º. ", "Depois saiu."],
        ["Governo anuncia plano\n", "Lula assinou-o.\r\n\r\n", "fim"],
        ["A decisão foi anunciada na manhã de ontem pelo próprio presidente\nLula, que viajou."],
        ["— Vem? — perguntou ele.\n", "— Vou."],
        ["Disse: “Saí.” ", "Ninguém viu! 😀 ", "Fim."],
        ['Disse: "Saí." ', '"Quando?" ', "Ontem."],
        ["Comprou pão, leite etc. ", "Ele pagou à Silva Ltda. ontem."],
        ["oi, tudo bem? ", "meu pedido sumiu. ", "e agora"],
        ["A DECISÃO FOI ANUNCIADA NA MANHÃ DE ONTEM PELO PRÓPRIO PRESIDENTE\nDA REPÚBLICA. ", "ELE VIAJOU."],
        ["1. O réu... não veio."],
    ],
)
def test_sentence_boundaries(sentences):
    text = "".join(sentences)
    actual = split_sentences(text, load_language("pt"))
    assert [text[tokens[0].start : tokens[-1].end] for tokens in actual] == [sentence.strip() for sentence in sentences]


def test_a_text_without_punctuation_is_split_into_bounded_sentences():
    assert max(map(len, split_sentences("casa " * 1000, load_language("pt")))) == MAX_SENTENCE_TOKENS


def test_decomposed_accents_give_the_same_words():
    language, text = load_language("pt"), "À noite não vou levá-lo daí."
    composed, decomposed = (
        [form for form, _ in normalise(read_words(unicodedata.normalize(form, text)).split(), language)]
        for form in ("NFC", "NFD")
    )
    assert composed == decomposed == ["A", "a", "noite", "não", "vou", "levar", "lo", "de", "aí", "."]


def test_each_spanish_clitic_has_its_own_offsets():
    text = "Quiere dárselo"
    words = read_raw(text, load_language("es")).words[1:]
    assert [(word.form, text[slice(*word.offsets)]) for word in words] == [("dar", "dár"), ("se", "se"), ("lo", "lo")]


def test_word_offsets_partition_their_token():
    text = "Dele à vendê-la viram-no"
    substrings = [text[slice(*word.offsets)] for word in read_raw(text, load_language("pt")).words]
    assert substrings == ["D", "ele", "à", "à", "vendê", "la", "viram", "no"]


FRAGMENTS = st.sampled_from(
    [*"-.“\"' \n\u0301\u00ad\u200d", "do", "lo", "lhe", "dár", "se", "Sr", "à", "ia", "1", "😀"]
)


@settings(derandomize=True, deadline=None)
@given(st.text() | st.lists(FRAGMENTS).map("".join), st.sampled_from(["pt", "es", "ca"]))
def test_offsets_index_any_text_and_no_letter_is_lost(text, lang):
    language = load_language(lang)
    tokens = tokenize(text, language)
    assert all(text[token.start : token.end] == token.form for token in tokens)
    assert [*filter(str.isalnum, "".join(token.form for token in tokens))] == [*filter(str.isalnum, text)]
    forms = [word.form for word in read_raw(text, language).words]
    assert all(form for form, _ in normalise(forms, language))
