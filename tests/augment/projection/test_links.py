from augment.engine import resolve_direction
from augment.projection.links import build_word_alignment
from augment.projection.source import build_source_sentences
from augment.projection.target import TargetSentence


def list_linked_words(document, words, translation, *pairs, languages=("es", "pt")):
    """Return the linked word pairs that the linked source and target substrings in `pairs` imply."""
    direction = resolve_direction(*languages)
    (source,) = build_source_sentences(document(words), direction.source)
    target = TargetSentence(source, direction.target, translation)
    offsets = [
        (
            source_start := source.text.index(source_text),
            source_start + len(source_text),
            target_start := translation.index(target_text),
            target_start + len(target_text),
        )
        for source_text, target_text in pairs
    ]
    alignment = build_word_alignment(target, offsets)
    return [
        (source.words[source_index], target.words[target_index])
        for source_index, indices in enumerate(alignment.targets)
        for target_index in indices
    ]


def test_the_words_of_a_contraction_are_linked_one_to_one(document):
    assert list_linked_words(document, "a la", "ao", ("a", "ao"), ("la", "ao")) == [("a", "a"), ("la", "o")]


def test_a_clitic_is_linked_across_its_verb(document):
    assert list_linked_words(document, "lo vio", "viu-o", ("lo", "viu-o"), ("vio", "viu-o")) == [
        ("lo", "o"),
        ("vio", "viu"),
    ]


def test_quotes_without_character_links_are_linked(document):
    assert list_linked_words(document, '" sí "', '"sim"', ("sí", "sim")) == [('"', '"'), ("sí", "sim"), ('"', '"')]


def test_a_language_with_no_file_is_linked_by_position(document):
    links = list_linked_words(document, "of the", "do", ("of the", "do"), languages=("en", "pt"))
    assert links == [("of", "de"), ("the", "o")]
    assert ("que", "which") in list_linked_words(
        document, "en el que", "in which", ("en el que", "in which"), languages=("es", "en")
    )
