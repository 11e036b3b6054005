import pytest


@pytest.mark.parametrize(
    ("source", "translation", "expected", "verb"),
    [
        ("Dijo que [1 ∅] llegó§3s ayer .", "Disse que chegou ontem.", "Disse que [1 ∅] chegou ontem .", 3),
        ("[1 ∅] No lo compró§3s .", "Não o comprou.", "[1 ∅] Não o comprou .", 3),
        ("[1 ∅] Lo compró§3s .", "Comprou-o.", "[1 ∅] Comprou o .", 1),
        ("Vi [2 la casa que [1 ∅] compró§3s] .", "Vi a casa que comprou.", "Vi [2 a casa que [1 ∅] comprou] .", 5),
        ("[2 [1 ∅] Cantó§3s] .", "Cantou.", "[2 [1 ∅] Cantou] .", 1),
    ],
)
def test_a_zero_follows_its_verb(project, to_markup, source, translation, expected, verb):
    translated = project(source, translation).document
    assert to_markup(translated) == expected
    assert [word.deps for word in translated.words if word.empty] == [f"{verb}:nsubj"]


def test_a_zero_moves_onto_an_overt_pronoun_in_the_translation(project, to_markup):
    result = project("Dijo que [1 ∅] no llegó§3s .", "Disse que ela não chegou.")
    assert to_markup(result.document) == "Disse que [1 ela] não chegou ."


def test_a_zero_does_not_move_onto_the_object_of_a_preposition(project, to_markup):
    result = project("Con [2 ella] [1 ∅] cantó§3s .", "Com ela cantou.")
    assert to_markup(result.document) == "Com [2 ela] [1 ∅] cantou ."


def test_a_subject_pronoun_that_the_translation_drops_becomes_a_zero(project, document, to_markup):
    source = document("Disse que [1 ele] cantou .")
    source.words[2].head, source.words[2].deprel = "4", "nsubj"
    assert to_markup(project(source, "Dijo que cantó.", languages=("pt", "es")).document) == "Dijo que [1 ∅] cantó ."


def test_a_zero_with_no_verb_is_dropped_with_that_reason(project):
    (target,) = project("[1 ∅] Hola .", "Olá.").sentences
    assert list(target.drop_reasons.values()) == ["zero with no verb"]


def test_a_source_with_no_language_file_has_its_subject_pronouns_tagged(project, document, to_markup):
    source = document("[1 He] cantou ontem .")
    source.words[0].head, source.words[0].deprel, source.words[0].feats = "2", "nsubj", "PronType=Prs"
    assert to_markup(project(source, "Cantou ontem.", languages=("en", "pt")).document) == "[1 ∅] Cantou ontem ."
