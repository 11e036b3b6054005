import pytest

from augment.projection.projector import LOW_CONFIDENCE
from augment.projection.spans import COLLISION, NO_COUNTERPART
from coref.corpus.document import Mention


def list_drop_reasons(result):
    return [reason for target in result.sentences for reason in target.drop_reasons.values()]


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("La casa de [1 el presidente] .", "A casa do presidente.", "A casa de [1 o presidente] ."),
        ("Vendió [1 [2 su] casa] .", "Vendeu sua casa.", "Vendeu [1 [2 sua] casa] ."),
        ("Vendió [1 [2 su] casa] .", "Vendeu a sua casa.", "Vendeu [1 a [2 sua] casa] ."),
        ("Habló con [1 Juan] .", "Falou com o Juan.", "Falou com [1 o Juan] ."),
        ("Dio todo a [1 Juan] .", "Deu tudo a Juan.", "Deu tudo a [1 Juan] ."),
        ("[1 Ana] [2 lo] compró .", "Ana comprou-o.", "[1 Ana] comprou [2 o] ."),
        ("Vio [1 la blanca casa] ayer .", "Viu a casa branca ontem.", "Viu [1 a casa branca] ontem ."),
        ('Lee [1 " El País "] hoy .', 'Lê "El País" hoje.', 'Lê [1 " El País "] hoje .'),
        (
            "[1 El ministro] habló en [2 la reunión de Lisboa] .",
            "Na reunião de Lisboa, o ministro falou.",
            "Em [2 a reunião de Lisboa] , [1 o ministro] falou .",
        ),
    ],
)
def test_a_mention_gets_the_boundaries_that_the_target_language_needs(
    project, to_markup, source, translation, expected
):
    assert to_markup(project(source, translation).document) == expected


def test_the_head_is_projected(project, document):
    source = document("Vio [1 la blanca casa] .")
    source.entities[0].mentions[0].head = 3
    translated = project(source, "Viu a casa branca.").document
    assert translated.words[translated.entities[0].mentions[0].head].form == "casa"


def test_a_discontinuous_mention_keeps_its_gap(project, document):
    source = document("[1 Ana , dijo Luis , y Rosa] llegaron .")
    source.entities[0].mentions = [Mention(0, 7, 0, gaps=(1, 2, 3, 4))]
    translated = project(source, "Ana, disse Luis, e Rosa chegaram.").document
    assert [translated.words[index].form for index in translated.entities[0].mentions[0].indices] == [
        "Ana",
        "e",
        "Rosa",
    ]


def test_two_mentions_never_share_a_span(project, to_markup):
    result = project("[1 [2 Ana]] llegó .", "Ana chegou.")
    assert to_markup(result.document) == "[2 Ana] chegou ."
    assert list_drop_reasons(result) == [COLLISION]


def test_a_mention_that_the_translation_lacks_marks_its_sentence_incomplete(project, document):
    result = project(document("[1 Me] gusta .", "[1 Yo] canto ."), "Gosto.", "Eu canto.")
    assert list_drop_reasons(result) == [NO_COUNTERPART]
    assert [sentence.incomplete for sentence in result.document.sentences] == [True, False]


def test_a_mention_over_two_sentences_is_dropped_with_that_reason(project, document):
    result = project(document("[1 Llegó .", "Cantó] ."), "Chegou.", "Cantou.")
    assert list_drop_reasons(result) == ["runs over several sentences"]


def test_a_mention_below_min_confidence_is_dropped(project, to_markup):
    pair = "[1 Ana] vio [2 un perro muy viejo] .", "Ana viu um cão."
    high, low = (entity.mentions[0].confidence for entity in project(*pair).document.entities)
    assert low < 0.8 < high
    result = project(*pair, min_confidence=0.8)
    assert to_markup(result.document) == "[1 Ana] viu um cão ."
    assert list_drop_reasons(result) == [LOW_CONFIDENCE]


def test_an_enclitic_annotated_with_its_verb_is_projected_alone(project, to_markup):
    assert to_markup(project("Quiere [1 ver la] .", "Quer vê-la.").document) == "Quer vê [1 la] ."
    assert list_drop_reasons(project("Quer [1 ver -lhe] .", "Ve.", languages=("pt", "es"))) == [NO_COUNTERPART]


def test_a_verb_whose_clitic_is_another_mention_keeps_its_span(project, to_markup):
    assert to_markup(project("Quiere [1 ver [2 la]] .", "Quer vê-la.").document) == "Quer [1 vê [2 la]] ."
