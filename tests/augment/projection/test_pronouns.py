import pytest

from augment.projection.pronouns import GENDER_MISMATCH


def get_texts(result):
    return [sentence.text for sentence in result.document.sentences]


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("Ana [1 lo] canceló .", "Ana cancelou-o.", "Ana cancelou-a."),
        ("Quiere cancelar [1 lo] .", "Quer cancelá-lo.", "Quer cancelá-la."),
        ("Quiere [1 cancelar lo] .", "Quer cancelá-lo.", "Quer cancelá-la."),
        ("Quiere [1 cancelar lo] .", "Quer cancelar.", "Quer cancelá-la."),
        ("Habla de [1 él] .", "Fala dele.", "Fala dela."),
        ("[1 Éste] fue largo .", "Este foi longo.", "Esta foi longo."),
        ("Vio [2 [1 su] final] .", "Viu seu final.", "Viu seu final."),
    ],
)
def test_a_pronoun_is_reinflected_when_its_antecedent_changes_gender(project, document, source, translation, expected):
    result = project(document("[1 El viaje] empezó .", source), "A viagem começou.", translation)
    assert get_texts(result)[1] == expected
    assert len(result.document.entities[0].mentions) == 2


def test_a_pronoun_that_agrees_is_unchanged(project, document):
    result = project(document("[1 El libro] llegó .", "Ana [1 lo] compró ."), "O livro chegou.", "Ana comprou-o.")
    assert get_texts(result)[1] == "Ana comprou-o."


def test_a_pronoun_that_cannot_be_inflected_is_dropped(project, document):
    result = project(document("[1 El viaje] empezó .", "Ana vio [1 otro] ."), "A viagem começou.", "Ana viu outro.")
    assert list(result.sentences[1].drop_reasons.values()) == [GENDER_MISMATCH]


def test_a_clitic_that_the_translator_omitted_is_restored(project, document, to_markup):
    source = document("Quiere comprar [1 lo] .")
    result = project(source, "Quer comprar.")
    assert get_texts(result) == ["Quer comprá-lo."]
    assert to_markup(result.document) == "Quer comprá [1 lo] ."
    assert to_markup(project("Quiere [1 comprar lo] .", "Quer comprar.").document) == "Quer comprá [1 lo] ."


@pytest.mark.parametrize(
    ("source", "translation", "expected_text", "expected_markup"),
    [
        ("[1 ∅] No llegó§3s .", "Não chegou.", "Ela não chegou.", "[1 Ela] não chegou ."),
        ("Sí , [1 ∅] dijo§3s .", "Sim, disse.", "Sim, disse ela.", "Sim , disse [1 ela] ."),
        ("Ya [1 ∅] llegó§3s .", "Já chegou.", "Ela já chegou.", "[1 Ela] já chegou ."),
        ("Vi [2 [1 su] libro] .", "Vi seu livro.", "Vi o livro dela.", "Vi [2 o livro de [1 ela]] ."),
        ("Vi [2 [1 su] libro] .", "Vi o seu livro.", "Vi o livro dela.", "Vi [2 o livro de [1 ela]] ."),
        ("En [2 [1 su] casa] .", "Em sua casa.", "Na casa dela.", "Em [2 a casa de [1 ela]] ."),
    ],
)
def test_spelling_out_agrees_with_the_chain(
    project, document, to_markup, source, translation, expected_text, expected_markup
):
    result = project(document("[1 La ministra] habló .", source), "A ministra falou.", translation, spell_out=1)
    assert get_texts(result)[1] == expected_text
    assert to_markup(result.document).endswith(expected_markup)


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("[1 ∅] Canto§1s .", "Canto."),
        ("[1 ∅] Cantaron§3p .", "Cantaram."),
        ("[1 ∅] Es§cop un problema .", "É um problema."),
        ("Por [1 su] parte , calló .", "Por sua parte, calou."),
        ("Vi [1 su] casa de campo .", "Vi sua casa de campo."),
    ],
)
def test_nothing_is_spelled_out_where_it_would_be_wrong(project, document, source, translation):
    result = project(document("[1 La empresa] habló .", source), "A empresa falou.", translation, spell_out=1)
    assert get_texts(result)[1] == translation


def test_a_fraction_samples_the_same_mentions_in_every_run(project, document):
    source = document("[1 La ministra] habló .", *["[1 ∅] Llegó§3s ."] * 60)
    first, second = (
        get_texts(project(source, "A ministra falou.", *["Chegou."] * 60, spell_out=0.5)) for _ in range(2)
    )
    assert first == second
    assert 20 <= first.count("Ela chegou.") <= 40


def test_a_clitic_is_not_attached_to_a_verb_that_accepts_none(project):
    assert get_texts(project("Ana disse [1 -lhe] tudo .", "Ana dijo todo.", languages=("pt", "es"))) == [
        "Ana dijo todo."
    ]


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("[1 El defensa Delio Toledo] habló .", "A defesa Delio Toledo falou.", "Ele chegou."),
        ("[1 La juez Suárez] habló .", "O juiz Suárez falou.", "Ela chegou."),
        ("[1 Gaizka Mendieta] habló .", "Gaizka Mendieta falou.", "Chegou."),
    ],
)
def test_the_gender_of_a_person_comes_from_the_source(project, document, source, translation, expected):
    story = document(source, "[1 ∅] Llegó§3s .")
    story.entities[0].mentions[0].attributes["etype"] = "person"
    assert get_texts(project(story, translation, "Chegou.", spell_out=1))[1] == expected


def test_an_epicene_noun_does_not_make_a_person_feminine(project, document):
    story = document("[1 La estrella Michael Jordan] habló .", "[1 ∅] Llegó§3s .")
    story.entities[0].mentions[0].attributes["etype"] = "person"
    assert get_texts(project(story, "A estrela Michael Jordan falou.", "Chegou.", spell_out=1))[1] == "Chegou."
