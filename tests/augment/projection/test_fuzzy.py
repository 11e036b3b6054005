"""With precomputed translations, the search query is the mention's source text."""

from augment.projection.fuzzy import NO_MATCH, TOO_FAR
from augment.projection.projector import UNLINKED_ZERO


def list_outcomes(result):
    (target,) = result.sentences
    outcomes = {mention: (placement.start, placement.end) for mention, placement in target.placements.items()}
    outcomes |= target.drop_reasons
    return [outcomes[mention] for mention in sorted(outcomes, key=lambda mention: mention.start)]


def test_a_unique_exact_match_is_used_at_any_displacement(project):
    assert list_outcomes(project("[1 Ana] llegó ayer .", "Ontem de manhã bem cedo chegou Ana.", method="fuzzy")) == [
        (6, 7)
    ]


def test_the_nearest_of_several_matches_is_used(project):
    assert list_outcomes(project("Ana vio a [1 Ana] .", "Ana viu Ana.", method="fuzzy")) == [(2, 3)]


def test_an_approximate_match_is_used_within_three_words(project):
    source = "[1 Presidente español] llegó ."
    assert list_outcomes(project(source, "Ontem Presidente espanhol chegou.", method="fuzzy")) == [(1, 3)]
    assert list_outcomes(project(source, "Ontem bem cedo chegou Presidente espanhol.", method="fuzzy")) == [TOO_FAR]


def test_a_dissimilar_mention_and_a_zero_are_dropped(project):
    assert list_outcomes(project("[1 ∅] Vio§3s [2 perros] .", "Viu cães.", method="fuzzy")) == [UNLINKED_ZERO, NO_MATCH]
