"""The result of a `Resolver`: entities with character offsets, and the text with its pronouns resolved."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from coref.corpus.document import Document, Entity, Mention
from coref.corpus.offsets import TextOffsets
from coref.corpus.zeros import find_sentence
from coref.inference.chat import SPEAKER
from coref.rewrite.candidates import NameSelector
from coref.rewrite.clitics import narrow_to_clitics
from coref.rewrite.edits import DEFAULT_CONFIDENCE, Edit, Editor, Options, apply_edits, validate_options
from coref.rewrite.passage import Passage
from coref.rewrite.phrasing import render_name
from coref.text.language import Language
from xlembed.common.errors import UserError

type Tagger = Callable[[Document, Language], Document]


@dataclass(frozen=True, slots=True)
class TextMention:
    """The characters `Result.text[start:end]`. A dropped subject is empty, at the start of its verb."""

    start: int
    end: int
    text: str
    confidence: float | None
    """The probability that it corefers with the earlier mentions of its entity."""
    speaker: str | None = None
    """The speaker of its turn, in a chat."""


@dataclass(frozen=True, slots=True)
class TextEntity:
    """A set of coreferring mentions, in text order."""

    id: str
    name: str | None
    """Its best name; None if it has only pronouns, clauses or predicates."""
    mentions: tuple[TextMention, ...]


class Result:
    """A text and its entities. `document` holds them by word indices, for `write_corpus` and the scorer.

    Names and edits need `Word.tags`. If `document` has none, `tagger` is called on first use for a tagged copy.
    """

    def __init__(self, document: Document, language: Language, tagger: Tagger | None = None) -> None:
        self.document = document
        self.language = language
        self._tagger = tagger if _lacks_tags(document) else None  # so a pickled result holds no model
        self._editors: dict[Options, Editor] = {}

    def __repr__(self) -> str:
        return f"<Result {self.document.id!r} with {len(self.document.entities)} entities>"

    @cached_property
    def _narrowed_document(self) -> Document:
        return narrow_to_clitics(self.document, self.language)

    @cached_property
    def _tagged_document(self) -> Document:
        """The document with mentions narrowed to clitics, and with tags if a tagger is available."""
        return self._tagger(self._narrowed_document, self.language) if self._tagger else self._narrowed_document

    @cached_property
    def _selector(self) -> NameSelector:
        return NameSelector(Passage(self._tagged_document, self.language, self._offsets))

    @cached_property
    def _offsets(self) -> TextOffsets:
        return TextOffsets.from_document(self.document)

    @property
    def text(self) -> str:
        """The input text, which all offsets index."""
        return self._offsets.text

    @cached_property
    def mentions(self) -> dict[str, tuple[TextMention, ...]]:
        """The mentions of `entities`, by entity id and in the same order. Unlike names, they need no tagger."""
        return {
            entity.id: tuple(map(self._convert_mention, entity.mentions))
            for entity in sorted(self._narrowed_document.entities, key=lambda entity: entity.mentions[0].start)
        }

    @cached_property
    def entities(self) -> list[TextEntity]:
        """The entities, in the order of their first mentions."""
        names = {entity.id: self._get_name(entity) for entity in self._tagged_document.entities}
        return [TextEntity(entity_id, names[entity_id], mentions) for entity_id, mentions in self.mentions.items()]

    def _get_name(self, entity: Entity) -> str | None:
        if name := self._selector.get_best_name(entity.id):
            return render_name(name, self._selector.passage)
        return entity.mentions[0].attributes.get(SPEAKER)

    def _convert_mention(self, mention: Mention) -> TextMention:
        start, end = self._offsets.get_character_range(mention)
        speaker = find_sentence(self.document, mention.start).speaker
        return TextMention(start, end, self.text[start:end], mention.confidence, speaker)

    def resolved(
        self,
        start: int | None = None,
        end: int | None = None,
        *,
        confidence: float = DEFAULT_CONFIDENCE,
        annotate: bool = False,
        subjects: bool | None = None,
        descriptions: bool | None = None,
    ) -> str:
        """Return the text with names in place of its pronouns.

        With `start` or `end`, return only `text[start:end]`, with each entity named once so that it stands alone.
        Edits below `confidence` are skipped. `annotate` writes `ela [Maria]` and replaces nothing. `subjects` inserts
        dropped subjects and `descriptions` replaces `a empresa` by a proper name; both default to true for a slice.

        Raises `UserError` if `confidence` is not from 0 to 1, or the language has no rewriting rules and `annotate`
        is false.
        """
        edits = self.edits(
            start, end, confidence=confidence, annotate=annotate, subjects=subjects, descriptions=descriptions
        )
        first, last, _ = slice(start, end).indices(len(self.text))
        return apply_edits(self.text, edits, first, last)

    def edits(
        self,
        start: int | None = None,
        end: int | None = None,
        *,
        confidence: float = DEFAULT_CONFIDENCE,
        annotate: bool = False,
        subjects: bool | None = None,
        descriptions: bool | None = None,
    ) -> list[Edit]:
        """Return the edits of `resolved` for the same arguments, in order, with offsets into the whole text."""
        is_slice = start is not None or end is not None
        options = Options(
            confidence,
            annotate,
            is_slice if subjects is None else subjects,
            is_slice if descriptions is None else descriptions,
        )
        if options not in self._editors:
            validate_options(options, self.language)
            if _lacks_tags(self._tagged_document):
                raise UserError("the document has no part-of-speech tags; obtain it from a Resolver, or pass a tagger")
            self._editors[options] = Editor(self._selector, options)
        editor = self._editors[options]
        first, last, _ = slice(start, end).indices(len(self.text))
        return editor.list_slice_edits(first, last) if is_slice else editor.list_edits()


def _lacks_tags(document: Document) -> bool:
    """Whether `document` has mentions, which need tags, and no tagged word."""
    return bool(document.entities) and not any(word.tags for word in document.words)
