import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coref.corpus.raw_text import read_raw
from coref.text.language import load_language
from coref.text.tokenizer import split_sentences


def read_forms(text, lang="pt"):
    return " ".join(token.form for sentence in split_sentences(text, load_language(lang)) for token in sentence)


@pytest.mark.parametrize("line_end", ["\n", " \r\n  "])
@pytest.mark.parametrize(
    ("lang", "broken", "expected"),
    [
        ("pt", "ja-|nela esco-|la fra-|se dis-|se deta-|lhe aqui-|lo", "janela escola frase disse detalhe aquilo"),
        (
            "pt",
            "disse-|lhe vendê-|lo tornou-|se viram-|no dar-lhe-|ei",
            "disse-lhe vendê-lo tornou-se viram-no dar-lhe-ei",
        ),
        ("pt", "segunda-|feira ex-|presidente ex-|pressão pré-|dio", "segunda-feira ex-presidente expressão prédio"),
        ("pt", "Guiné-|Bissau COVID-|19 JA-|NELA beija-|-flor", "Guiné-Bissau COVID-19 JANELA beija-flor"),
        ("pt", "beija-flor e beija-|flor", "beija-flor e beija-flor"),
        ("pt", "Camilo e Cami-|lo", "Camilo e Camilo"),
        ("pt", "disse\u00ad|ram pré-|e pós", "disseram pré - e pós"),
        ("es", "escue-|la dár-|selo", "escuela dárselo"),
        ("ca", "fer-|ho par-|la", "fer-ho parla"),
        ("nl", "ven-|ster", "venster"),
    ],
)
def test_line_end_hyphen_is_kept_only_if_it_belongs_to_the_word(lang, broken, expected, line_end):
    assert read_forms(broken.replace("|", line_end), lang) == expected


@pytest.mark.parametrize("text", ["casa -\nela", "casa-\n\nela", "casa-\n- ela"])
def test_dash_at_a_line_end_joins_nothing(text):
    assert read_forms(text).replace("- ", "") == "casa ela"


def test_words_of_a_broken_token_keep_their_characters():
    text = "vendê-\nlo da-\nquele"
    words = read_raw(text, load_language("pt")).words
    assert [text[slice(*word.offsets)] for word in words] == ["vendê", "lo", "d", "a-\nquele"]


def test_rejoined_line_still_counts_as_wrapped():
    line = "A decisão foi anunciada na manhã de ontem pelo próprio senhor presi"
    assert (
        len(
            split_sentences(
                f"{line}-\ndente e, pouco depois, confirmada em nota pelo seu ministro\nSilva.", load_language("pt")
            )
        )
        == 1
    )


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["ja·ne·la", "tam·bém", "Pe·tro·bras", "de·la", "pro·ble·ma"])), st.randoms())
def test_hyphenating_at_any_syllable_changes_no_form(words, rng):
    text = " ".join(words)
    broken = "".join(rng.choice(["", "-\n"]) if character == "·" else character for character in text)
    assert read_forms(broken) == text.replace("·", "")
