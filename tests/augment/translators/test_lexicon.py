import pytest

from augment import Engine, Settings
from augment.engine import resolve_direction
from augment.translators.lexicon import Lexicon
from xlembed.common.errors import UserError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("El perro de la niña.", "O cão da menina."),
        ("La niña del perro ve España.", "A menina do cão vê Espanha."),
        ("Ana ve 3 gatos de Perro.", "Ana vê 3 gatos de Perro."),
        ("el perro # _ | = <b>", "o cão # _ | = <b>"),
    ],
)
def test_words_are_translated_and_names_and_unknown_words_copied(aligned, text, expected):
    (translations,) = Lexicon(resolve_direction("es", "pt", aligned)).translate([text])
    assert translations[text].text == expected


def test_mentions_are_projected_in_both_directions(aligned, document, to_markup):
    source = document("[1 La niña de [2 el perro]] ve .")
    with (
        Engine(Settings("es", "pt", "lexicon", vectors=aligned)) as forward,
        Engine(Settings("pt", "es", "lexicon", vectors=aligned)) as backward,
    ):
        (first,) = forward.translate([source])
        (second,) = backward.translate([first.document])
    assert to_markup(first.document) == "[1 A menina de [2 o cão]] vê ."
    assert to_markup(second.document) == to_markup(source)


def test_the_lexicon_needs_vectors_of_its_two_languages(aligned):
    with pytest.raises(UserError, match="--vectors"):
        Engine(Settings("es", "pt", "lexicon"))
    with pytest.raises(UserError, match="--vectors aligns es and pt"):
        Engine(Settings("es", "ca", "lexicon", vectors=aligned))
