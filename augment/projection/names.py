"""Restoration of the personal names that a rule-based translator translates as words (`Rato` as `Momento`)."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from augment.projection.source import SourceMention, SourceSentence
from augment.translators.base import Translation

MAX_DESCRIPTION_WORDS = 4
"""The longest description between a mention's head and its name: `el defensa central madrileño Oscar Téllez`."""
MAX_PARTICLE_LENGTH = 2
"""In letters, for the function words after a first name: `Loyola de Palacio`."""


def restore_person_names(sources: Sequence[SourceSentence], translations: Sequence[Translation]) -> list[Translation]:
    """Return the `translations` of one document's `sources`, with personal names spelled as in the source.

    A word is a name throughout the document if it names a mention of type `person`, or if it is part of a
    capitalised sequence that the translator copied. A translation without links is returned unchanged.
    """
    names = set()
    for source, translation in zip(sources, translations, strict=True):
        for mention in source.mentions:
            if mention.is_overt and mention.original.attributes.get("etype") == "person":
                names.update(_list_name_words(source, mention))
        for indices in _iter_name_sequences(source):
            if len(indices) > 1 and _get_text(source, indices) in translation.text:
                names.update(source.words[index] for index in indices[1:])
    restored = []
    for source, translation in zip(sources, translations, strict=True):
        for indices in _iter_name_sequences(source, names) if translation.links else ():
            translation = _copy_source_words(source, translation, indices)
        restored.append(translation)
    return restored


def _list_name_words(source: SourceSentence, mention: SourceMention) -> list[str]:
    """Return the capitalised words that are or follow the head of `mention`, unless that is a title (`el Rey`)."""
    words, get_word_class = source.words, source.language.get_word_class
    start = mention.head
    if get_word_class(words[start]) == "name":
        follows_article = start > 0 and get_word_class(words[start - 1]) == "determiner"
        token = source.get_token_text(start - 1) if follows_article else ""
        if follows_article and (token == words[start - 1] or not token.istitle()):  # `Del Bosque` is a name
            return []
        start += source.tagged_words[start].upos not in ("PROPN", "_")  # a common noun that starts the sentence
    while start < min(mention.end, mention.head + MAX_DESCRIPTION_WORDS) and get_word_class(words[start]) == "word":
        start += 1
    names: list[str] = []
    for word in words[start : mention.end]:
        is_particle = get_word_class(word) in ("preposition", "determiner") and len(word) <= MAX_PARTICLE_LENGTH
        if get_word_class(word) == "name":
            names.append(word)
        elif not (is_particle and len(names) == 1):
            break
    return names


def _iter_name_sequences(source: SourceSentence, names: Collection[str] | None = None) -> Iterator[list[int]]:
    """Yield the indices of each maximal sequence of capitalised words, or of `names` if given."""

    def is_name(index: int) -> bool:
        word = source.words[index]
        is_listed = source.language.get_word_class(word) == "name" if names is None else word in names
        # A translator does not link the punctuation at a token's edge, so it could not be replaced with the token.
        return is_listed and word == source.get_token_text(index) and word[0].isalpha() and word[-1].isalpha()

    return (list(indices) for matches, indices in groupby(range(len(source.words)), is_name) if matches)


def _get_text(source: SourceSentence, indices: Sequence[int]) -> str:
    return source.text[source.starts[indices[0]] : source.ends[indices[-1]]]


def _copy_source_words(source: SourceSentence, translation: Translation, indices: Sequence[int]) -> Translation:
    """Replace the translation of the source words at `indices` with their source text, and update the links.

    Nothing changes if they were translated as part of a longer multiword (`Casa Blanca`).
    """
    start, end, name = source.starts[indices[0]], source.ends[indices[-1]], _get_text(source, indices)
    inside = [link for link in translation.links if start <= link[0] and link[1] <= end]
    outside = [link for link in translation.links if not (start <= link[0] and link[1] <= end)]
    if not inside or any(link[0] < end and start < link[1] for link in outside):
        return translation
    old_start, old_end = min(link[2] for link in inside), max(link[3] for link in inside)
    if name in translation.text[old_start:old_end]:
        return translation
    if any(link[2] < old_end and old_start < link[3] for link in outside):
        # Some Apertium pairs link a whole chunk to each of its words (`de Bachar`). The name is at the chunk's end.
        words = translation.text[old_start:old_end].split(" ")[-len(indices) :]
        if len(words) < len(indices) or not all(word[:1].isupper() for word in words):
            return translation
        old_start = old_end - len(" ".join(words))
    growth, shift = len(name) - (old_end - old_start), old_start - start
    links = [(*link[:3], min(link[3], old_start)) for link in outside if link[2] < old_start]
    links += [(*link[:2], link[2] + growth, link[3] + growth) for link in outside if link[2] >= old_end]
    spans = dict.fromkeys((source.starts[index], source.ends[index]) for index in indices)
    links += [(first, last, first + shift, last + shift) for first, last in spans]
    return Translation(translation.text[:old_start] + name + translation.text[old_end:], links)
