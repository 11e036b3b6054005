import pytest

from augment import Engine, Settings
from augment.engine import resolve_direction
from augment.translators.apertium import Apertium


@pytest.fixture(scope="module")
def apertium(needs_apertium):
    needs_apertium()
    translator = Apertium(resolve_direction("es", "pt"))
    yield lambda *texts: next(translator.translate(texts))
    translator.close()


def test_multiwords_are_translated_and_words_are_linked(apertium):
    text = "Sin embargo, vive en la calle."
    translation = apertium(text)[text]
    assert translation.text == "No entanto, vive na rua."
    linked = {(text[a:b], translation.text[c:d]) for a, b, c, d in translation.links}
    assert {("Sin embargo", "No entanto"), ("en", "na"), ("la", "na"), ("calle", "rua")} <= linked


@pytest.mark.parametrize(
    "token", [*"#_(|[]\\/@<>^${}~*", "<b>", "=1+1", "[[", "[[t:0:1]]", "[[/]]", "\\^", "$(1)", "😀"]
)
def test_reserved_characters_are_preserved(apertium, token):
    text = f"una mujer {token} y el perro."
    translation = apertium(text)[text]
    assert translation.text == f"uma mulher {token} e o cão."
    assert ("perro", "cão") in {(text[a:b], translation.text[c:d]) for a, b, c, d in translation.links}


def test_a_nul_in_a_sentence_does_not_shift_the_next(apertium):
    assert apertium("la\0calle.", "el perro.")["el perro."].text == "o cão."


def test_a_translation_does_not_depend_on_the_previous_text(apertium):
    assert apertium("el", "bajo la mesa.")["bajo la mesa."] == apertium("Sí.", "bajo la mesa.")["bajo la mesa."]


@pytest.mark.parametrize(
    ("target", "mode"),
    [("pt", "es-pt_BR"), ("pt-BR", "es-pt_BR"), ("pt_BR", "es-pt_BR"), ("por", "es-pt_BR"), ("pt-PT", "es-pt")],
)
def test_each_tag_for_portuguese_finds_its_mode(needs_apertium, target, mode):
    needs_apertium()
    assert Apertium(resolve_direction("spa", target)).modes[0].stem == mode


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("pt", "Em [2 a rua de [1 o presidente]] [1 ∅] viu [3 o] ."),
        ("ca", "A [2 el carrer de [1 el president]] [1 ∅] [3 el] va veure ."),
        ("gl", "En [2 a rúa de [1 o presidente]] [1 ∅] viu [3 o] ."),
    ],
)
def test_mentions_follow_the_links_of_any_installed_pair(needs_apertium, document, to_markup, target, expected):
    needs_apertium("es", target)
    with Engine(Settings("es", target)) as engine:
        (result,) = engine.translate([document("En [2 la calle de [1 el presidente]] [1 ∅] [3 lo] vio§3s .")])
    assert to_markup(result.document) == expected


def test_mentions_are_projected_through_a_pivot_language(needs_apertium, document, to_markup):
    needs_apertium("ca", "pt")
    with Engine(Settings("ca", "pt")) as engine:
        (result,) = engine.translate([document("[1 El gos de [2 el president]] viu a [3 el carrer] .")])
    assert to_markup(result.document) == "[1 O cão de [2 o presidente]] vive em [3 a rua] ."


def test_a_last_word_that_could_start_a_multiword_is_kept(apertium):
    assert apertium("en primera")["en primera"].text == "em primeira"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Porque [1 ∅] [2 te] esperaba§1s .", "Porque [1 ∅] esperava [2 você] ."),
        ("Quiere [1 comprar lo] .", "Quer comprá [1 lo] ."),
    ],
)
def test_a_clitic_whose_link_apertium_loses_is_kept(needs_apertium, document, to_markup, source, expected):
    needs_apertium()
    with Engine(Settings("es", "pt")) as engine:
        assert to_markup(next(engine.translate([document(source)])).document) == expected


def test_first_names_and_the_surnames_after_them_are_copied(apertium):
    text = "Ulises, Javier Arenas y Francisco Álvarez-Cascos visitan las Naciones Unidas."
    assert apertium(text)[text].text == "Ulises, Javier Arenas e Francisco Álvarez-Cascos visitam as Nações Unidas."
