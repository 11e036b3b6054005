import pytest

from coref.rewrite.confidence import calibrate_probability
from xlembed.common.errors import UserError


@pytest.mark.parametrize("markup", ["{1 Ana} viu Rui. {1 Eles} saíram.", "{1 A Ana} viu Rui. {1 Ele} saiu."])
def test_a_name_that_disagrees_is_not_inserted(marked, markup):
    assert marked(markup).edits() == []


def test_the_name_agrees_with_the_pronoun(marked):
    result = marked("{1 O Itaú} lucrou. {1 A empresa} cresceu. {1 Ela} foi vendida.")
    assert result.resolved().endswith("A empresa foi vendida.")


def test_an_edit_below_the_confidence_is_skipped(marked):
    result = marked("{1 Ana} riu. {1@0.7 Ela} saiu.")
    [edit] = result.edits(confidence=0)
    assert result.resolved(confidence=edit.confidence) == "Ana riu. Ana saiu."
    assert result.resolved(confidence=edit.confidence + 0.01) == result.text
    with pytest.raises(UserError, match="from 0 to 1"):
        result.resolved(confidence=70)


def test_confidence_covers_the_whole_chain(marked):
    edits = marked("{1 Ana} riu. {1@0.5 Ela} saiu. {1@0.9 Ela} voltou.").edits(confidence=0)
    assert [edit.confidence for edit in edits] == [calibrate_probability(0.5), calibrate_probability(0.45)]


def test_confidence_sums_over_antecedents_and_ignores_other_entities(marked):
    result = marked("{1 Ana} viu {2 Eva}. {1 Ana} riu. {1 Ela} saiu.")
    result.document.entities[0].mentions[-1].antecedents = ((0, 0.3), (2, 0.1), (4, 0.5))
    assert [edit.confidence for edit in result.edits(confidence=0)] == [calibrate_probability(0.8)]


def test_confidence_does_not_decay_with_document_length(marked):
    edits = marked("{1@0.8 Ana} riu. {1@0.95 Ela} saiu. " * 200).edits()
    assert [edit.confidence for edit in edits] == [calibrate_probability(0.95)] * 200


def test_a_name_does_not_cross_an_improbable_link(marked):
    result = marked("{1 Ana Reis} riu. {1@0.1 A médica} chegou. {1 Ela} saiu.")
    assert result.resolved().endswith("A médica saiu.")


def test_a_name_does_not_cross_another_proper_name(marked):
    assert marked("{1 Ana Reis} riu. {1 Eva} chegou. {1 Ela} saiu.").resolved().endswith("Eva saiu.")


def test_a_proper_name_is_preferred_in_its_fullest_usual_form(marked):
    result = marked("{1 Ana Reis} riu. {1 Reis} chegou. {1 A médica} voltou. {1 Ela} saiu.")
    assert result.resolved().endswith("Ana Reis saiu.")


def test_a_long_name_is_replaced_by_its_usual_form(marked):
    name = "Luísa Maria Teresa Amélia de Sousa Bragança"
    result = marked(f"{{1 {name}}} nasceu. {{1 Ela}} riu. {{1 Luísa Bragança}} saiu.")
    assert result.resolved() == f"{name} nasceu. Luísa Bragança riu. Luísa Bragança saiu."


def test_a_coordinated_predicate_does_not_block_its_entity(marked):
    result = marked("{1 Cecília Meireles} era {1 uma poeta e tradutora}. {1 Ela} morreu.")
    assert result.resolved().endswith("Cecília Meireles morreu.")


def test_a_pronoun_linked_to_a_predicate_takes_the_name_of_its_subject(marked):
    result = marked("Cecília‹PROPN Masc nsubj› Meireles (1901) era {1 uma poeta e tradutora}. {1 Ela} morreu.")
    assert result.resolved().endswith("Cecília Meireles morreu.")
    assert marked("Cecília‹PROPN nsubj› não era {1 uma poeta}. {1 Ela} morreu.").edits() == []


def test_a_link_to_an_unlabelled_predicate_counts_for_its_subject(marked):
    result = marked("{1 O Docker‹PROPN nsubj›} é um comando. {1 Ele} mudou.")
    result.document.entities[0].mentions[-1].antecedents = ((1, 0.5), (4, 0.4))
    assert [edit.confidence for edit in result.edits(confidence=0)] == [calibrate_probability(0.9)]
