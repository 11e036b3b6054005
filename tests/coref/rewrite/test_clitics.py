import pytest


def test_a_verb_labelled_for_its_clitic_gives_the_clitic(marked):
    result = marked("Ana compró {1 una casa}. Quiere {1 venderla}.", lang="es")
    assert [mention.text for mention in result.entities[0].mentions] == ["una casa", "la"]
    assert result.resolved() == "Ana compró una casa. Quiere vender la casa."


@pytest.mark.parametrize("verb", ["{1 dárselo}", "dár{1 selo}", "dárse{1 lo}"])
def test_a_clitic_cluster_gives_its_last_clitic(marked, verb):
    result = marked(f"Ana compró {{1 un coche}}. Quiere {verb} a Luis.", lang="es")
    assert [mention.text for mention in result.entities[0].mentions] == ["un coche", "lo"]


def test_a_verb_is_never_a_name(marked):
    result = marked("Vamos {1 trocá-la}. O prazo d{1 ela} caiu.")
    assert result.resolved() == result.text
