import random
from dataclasses import replace

import pytest

from coref.corpus.document import Entity, Mention
from coref.corpus.spans import sort_entities
from coref.inference.result import Result
from coref.text.markup import find_protected_ranges
from xlembed.common.errors import UserError

STORY = (
    "{1 A Maria} comprou {2 um carro}. {1 Ela} adora dirigi-{2 lo}. {1 Ela} lava-{2 o}. "
    "{1 ∅}Sorri. {1 A médica} saiu. {1 A Maria} disse que {1 ela} volta."
)


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("Ela adora", "Sorri", "A Maria adora dirigir o carro. Ela lava-o. "),
        ("Sorri", "A médica", "A Maria sorri. "),
        ("A médica", "A Maria disse", "A Maria saiu. "),
        ("A Maria disse", "volta", "A Maria disse que ela "),
        ("adora", "-lo", "adora dirigi"),
    ],
)
def test_a_slice_names_each_entity_once(marked, first, last, expected):
    result = marked(STORY)
    assert result.resolved(result.text.index(first), result.text.index(last)) == expected


def test_any_slice_is_valid_and_its_edits_stay_inside_it(marked):
    result = marked(STORY)
    for start in range(0, len(result.text), 3):
        for end in range(0, len(result.text) + 9, 7):
            edits = result.edits(start, end)
            assert all(start <= edit.start <= edit.end <= end for edit in edits)
            assert edits or result.resolved(start, end) == result.text[start:end]
            assert len({edit.entity for edit in edits}) == len(edits)


def test_a_language_without_rewriting_rules_is_an_error_unless_annotating(marked):
    result = marked("{1 Claire} rit. {1 Elle} sort.", "fr")
    with pytest.raises(UserError, match="fr has no rewriting rules"):
        result.resolved()
    assert result.resolved(annotate=True) == "Claire rit. Elle [Claire] sort."


def test_an_untagged_document_is_tagged_once_on_first_use(marked):
    tagged, calls = marked("{1 Ana} riu. {1 Ela} saiu."), []
    untagged = replace(tagged.document, words=[replace(word, tags=None) for word in tagged.document.words])
    result = Result(untagged, tagged.language, lambda *arguments: calls.append(arguments) or tagged.document)
    assert (result.text, calls) == (tagged.text, [])
    assert (result.resolved(), result.entities[0].name, len(calls)) == ("Ana riu. Ana saiu.", "Ana", 1)
    with pytest.raises(UserError, match="no part-of-speech tags"):
        Result(untagged, tagged.language).resolved()


FRAGMENTS = (
    *("A Maria", "o Rui", "um carro", "Ela", "ele", "dela", "sua casa", "seu livro", "dirigi-lo", "o viu", "disse-lhe"),
    *("saiu", "em", "por", "e", "que", ".", ",", "\n\n", "\r\n", "😀", "“", "”", "ELA", "pa-\nnela", "vendê-lo-ia"),
    *("**ela**", "_sua casa_", "`ela`", "<b>ele</b>", '<a title="ela">', "[dela](fotos/dela)", "example.com/ela"),
    *("C:\\ela\\sua", "ele/ela", "[ELA_1]", "\n```\nela saiu\n```\n", "&amp;"),
)


def build_random_result(marked, rng):
    """Return a random text with random entities, in which one word in ten has the tags of another."""
    result = marked(" ".join(rng.choices(FRAGMENTS, k=60)))
    document, entities = result.document, [Entity(f"e{number}") for number in range(3)]
    for sentence in document.sentences:
        for index in range(sentence.start, sentence.end):
            if rng.random() < 0.1:
                document.words[index].tags = rng.choice(document.words).tags
            if rng.random() < 0.7:
                end = min(index + rng.choice((1, 1, 1, 2, 4)), sentence.end)
                rng.choice(entities).mentions.append(Mention(index, end))
    return Result(replace(document, entities=sort_entities(entities)), result.language)


@pytest.mark.parametrize("options", [{}, {"annotate": True}, {"descriptions": True}])
def test_edits_never_split_a_word_or_change_protected_or_other_text(marked, options):
    rng, edit_count = random.Random(0), 0
    for _ in range(150):
        result = build_random_result(marked, rng)
        text, output = result.text, result.resolved(**options)
        indivisible_ranges = [word.offsets for word in result.document.words] + find_protected_ranges(text)
        position = output_position = 0
        for edit in result.edits(**options):
            assert position <= edit.start and text[edit.start : edit.end] == edit.original
            expected = text[position : edit.start] + edit.replacement
            assert output.startswith(expected, output_position)
            position, output_position, edit_count = edit.end, output_position + len(expected), edit_count + 1
            for offset in (edit.start, edit.end):
                assert not any(start < offset < end for start, end in indivisible_ranges)
                assert not (0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum())
            assert not any(start < edit.end and edit.start < end for start, end in find_protected_ranges(text))
        assert output[output_position:] == text[position:]
    assert edit_count > 100
