import pytest

from augment.projection.names import restore_person_names
from augment.projection.source import build_source_sentences
from augment.translators.base import Translation
from coref.corpus.document import MultiwordToken
from coref.text.language import load_language

GLOSSARY = {"Rato": "Momento", "Rey": "Rei", "Trabajo": "Trabalho", "Palacio": "Palácio", "habló": "falou"}


def translate_words(source, glossary):
    """Translate `source` word by word through `glossary`, with a link for each word."""
    text, links = "", []
    for word, start, end in zip(source.words, source.starts, source.ends, strict=True):
        translated = glossary.get(word, word)
        links.append((start, end, len(text), len(text) + len(translated)))
        text += f"{translated} "
    return Translation(text.rstrip(), links)


def build_sources(story):
    for _, mention in story.iter_mentions():
        mention.attributes["etype"] = "person"
    return build_source_sentences(story, load_language("es"))


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (["[1 Rodrigo Rato] habló"], ["Rodrigo Rato falou"]),
        (["Rato habló", "[1 el ministro español Rato] habló"], ["Rato falou", "el ministro español Rato falou"]),
        (["[1 Loyola de Palacio] habló"], ["Loyola de Palacio falou"]),
        (["[1 el ministro de Trabajo] habló"], ["el ministro de Trabalho falou"]),
        (["habló el [1 Rey]"], ["falou el Rei"]),
        (["Rato habló"], ["Momento falou"]),
    ],
)
def test_names_of_people_are_restored_and_titles_stay_translated(document, sentences, expected):
    sources = build_sources(document(*sentences))
    restored = restore_person_names(sources, [translate_words(source, GLOSSARY) for source in sources])
    assert [translation.text for translation in restored] == expected
    for source, translation in zip(sources, restored, strict=True):
        linked = {(source.text[a:b], translation.text[c:d]) for a, b, c, d in translation.links}
        assert linked == set(zip(source.words, translation.text.split(), strict=True))


def test_an_unannotated_surname_is_restored_if_the_full_name_was_copied(document):
    first, second = sources = build_sources(document("Rodrigo Rato habló", "Rato habló"))
    restored = restore_person_names(sources, [translate_words(first, {}), translate_words(second, GLOSSARY)])
    assert restored[1].text == "Rato falou"


def test_a_capitalised_contraction_is_not_the_article_of_a_title(document):
    story = document("habló [1 De el Rato]")
    story.sentences[0].tokens.append(MultiwordToken("Del", 1, 3))
    translation = Translation("falou Do Momento", [(0, 5, 0, 5), (6, 9, 6, 8), (10, 14, 9, 16)])
    assert restore_person_names(build_sources(story), [translation])[0].text.endswith(" Rato")


def test_a_name_is_restored_at_the_end_of_a_linked_chunk(document):
    translation = Translation("de Momento falou", [(0, 2, 0, 10), (3, 7, 0, 10), (8, 13, 11, 16)])
    (restored,) = restore_person_names(build_sources(document("de [1 Rato] habló")), [translation])
    assert restored.text == "de Rato falou"
    assert sorted(restored.links) == [(0, 2, 0, 3), (3, 7, 3, 7), (8, 13, 8, 13)]


def test_a_name_inside_a_multiword_is_unchanged(document):
    translation = Translation("Bom Momento", [(0, 9, 0, 11)])
    assert restore_person_names(build_sources(document("buen [1 Rato]")), [translation]) == [translation]
