import pytest

from coref.models.mentions.rule_mentions import ParseNode, find_candidate_spans


def find_mention_texts(sentence, language="es", named_entities=()):
    """Each word of `sentence` is `form/TAG/relation/leftmost-rightmost`, or `form/TAG` for a leaf."""
    forms, parse = [], []
    for index, word in enumerate(sentence.split()):
        form, tag, relation, subtree = (
            [*word.split("/"), "dep", f"{index}-{index}"][:4] if word.count("/") == 1 else word.split("/")
        )
        first, last = map(int, subtree.split("-"))
        forms.append(form)
        parse.append(
            ParseNode(tag, relation, range(first, last + 1), form in ("ele", "que"), is_coordinated=last > first)
        )
    return {" ".join(forms[span.start : span.stop]) for span in find_candidate_spans(parse, named_entities, language)}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("chove/VERB muito/ADV", set()),
        ("os/DET pobres/ADJ/nsubj/0-1 votam/VERB", {"os pobres"}),
        ("ele/PRON/nsubj/0-2 e/CCONJ Ana/PROPN/conj/1-2", {"ele", "ele e Ana", "Ana"}),
        ("em/ADP a/DET casa/NOUN/obl/0-3 ,/PUNCT", {"a casa"}),
        ("o/DET chefe/NOUN/root/0-3 ,/PUNCT Rui/PROPN/appos/2-3", {"o chefe , Rui", "o chefe", "Rui"}),
        ("o/DET gato/NOUN/root/0-4 e/CCONJ o/DET cão/NOUN/conj/2-4", {"o gato e o cão", "o gato", "o cão"}),
        (
            "a/DET equipa/NOUN/root/0-4 comandada/VERB por/ADP Rui/PROPN/obl/3-4",
            {"a equipa comandada por Rui", "a equipa comandada", "a equipa", "Rui"},
        ),
        ("com/ADP/obj/0-0", set()),
    ],
)
def test_the_six_rules(sentence, expected):
    assert find_mention_texts(sentence) == expected


def test_named_entities_are_candidates():
    assert find_mention_texts("Tudo/X Bem/ADV", named_entities=[range(2)]) == {"Tudo Bem"}


def test_portuguese_keeps_names_whole_and_splits_a_description_from_them():
    sentence = "a/DET atleta/NOUN/root/0-3 Maria/PROPN/appos/2-3 Joana/PROPN"
    assert find_mention_texts(sentence, "es") == {"a atleta Maria Joana", "Maria Joana", "Joana"}
    assert find_mention_texts(sentence, "pt") == {"a atleta Maria Joana", "Maria Joana", "a atleta"}


def test_article_or_prepositional_phrase_is_not_a_description():
    assert find_mention_texts("a/DET Maria/PROPN/root/0-1", "pt", named_entities=[range(1, 2)]) == {"a Maria", "Maria"}
    assert find_mention_texts("a/DET casa/NOUN/root/0-3 de/ADP Maria/PROPN", "pt") == {
        "a casa de Maria",
        "a casa",
        "Maria",
    }
