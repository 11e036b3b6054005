"""AnCora labels a verb with its clitics (`venderla`) where only a clitic refers, and its models do the same."""

from dataclasses import replace

from coref.corpus.document import Document, Entity, Mention
from coref.corpus.spans import sort_entities
from coref.text.language import Language, normalise_case


def narrow_to_clitics(document: Document, language: Language) -> Document:
    """Return a copy of `document` in which each mention of several words of a verb token covers its last clitic alone.

    Such a mention is dropped if that clitic is a mention already.
    """
    token_starts = {token.end: token.start for sentence in document.sentences for token in sentence.tokens}
    used_bounds = {(mention.start, mention.end) for _, mention in document.iter_mentions()}

    def narrow_mention(mention: Mention) -> Mention | None:
        start, end = mention.start, mention.end
        if end not in token_starts or not token_starts[end] <= start < end - 1:
            return mention
        is_contraction = language.get_word_class(document.words[token_starts[end]].form) == "preposition"
        if is_contraction or normalise_case(document.words[end - 1].form) not in language.clitics:
            return mention
        if (end - 1, end) in used_bounds:
            return None
        used_bounds.add((end - 1, end))
        return replace(mention, start=end - 1, head=end - 1)

    entities = (
        Entity(entity.id, [*filter(None, map(narrow_mention, entity.mentions))]) for entity in document.entities
    )
    return replace(document, entities=sort_entities(entities))
