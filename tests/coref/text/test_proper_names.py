import pytest

from coref.text.language import load_language
from coref.text.proper_names import parse_proper_name


def parse_name(text):
    words = text.split()
    return parse_proper_name(words, int(words[0] in ("o", "a")), load_language("pt"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Afonso V", "o rei Afonso VI"),
        ("o Decreto nº 7.212/2010", "o Decreto nº 9.580/2018"),
        ("o artigo 12", "o artigo 14"),
        ("a senadora Marta", "a senadora Simone"),
        ("Dr. Matos", "Dr. Paiva"),
        ("a Universidade de Évora", "a Universidade de Aveiro"),
        ("Rita Campos", "Nuno Campos"),
        ("Rita Campos", "Helena Duarte"),
    ],
)
def test_distinct_names_conflict(first, second):
    assert parse_name(first).conflicts_with(parse_name(second))
    assert parse_name(second).conflicts_with(parse_name(first))


@pytest.mark.parametrize(
    ("first", "second", "is_variant"),
    [
        ("Afonso V", "o rei Afonso", True),
        ("o Decreto nº 7.212/2010", "o decreto 7212", True),
        ("Helena Duarte", "a prefeita Duarte", True),
        ("Helena M. Duarte", "Helena Maria Duarte", True),
        ("António Corretja", "Antonio Coretja", True),
        ("o TCU", "o Tribunal de Contas de a União", True),
        ("o Presidente Sampaio", "Jorge Sampaio", False),
        ("o Chefe de Estado", "Jorge Sampaio", False),
        ("Rússia", "Moscou", False),
        ("Mário", "Maria", False),
    ],
)
def test_possible_names_of_one_entity_do_not_conflict(first, second, is_variant):
    assert not parse_name(first).conflicts_with(parse_name(second))
    assert parse_name(first).is_variant_of(parse_name(second)) == is_variant


@pytest.mark.parametrize("text", ["Ela", "o carro de Rui", "Ana e Rui", "a casa"])
def test_pronouns_descriptions_and_lists_have_no_proper_name(text):
    assert parse_name(text) is None
