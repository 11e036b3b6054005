"""The document model, a superset of the data in every corpus format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from coref.corpus.tags import WordTags


@dataclass(slots=True)
class Word:
    """A syntactic word or an empty node, with its CoNLL-U columns verbatim (`_` for no value)."""

    form: str
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: str = "_"
    """The parent's ID: 1-based within the sentence, excluding empty nodes; `0` for the root."""
    deprel: str = "_"
    deps: str = "_"
    """Enhanced dependencies; `VERB_ID:nsubj` for a dropped subject."""
    misc: str = "_"
    """Excludes `Entity`, which is parsed into `Document.entities`."""
    empty: bool = False
    offsets: tuple[int, int] | None = None
    """The character range in `Document.text`."""
    columns: tuple[str, ...] = ()
    """The cells of a CoNLL-2012 row, excluding the coreference label."""
    label: str = field(default="", compare=False, repr=False)
    """A CoNLL-2012 label with several brackets, verbatim. Used only to preserve their order when writing."""
    tags: WordTags | None = field(default=None, compare=False, repr=False)
    """The prediction of a model's tagger. No writer stores it."""


@dataclass(slots=True)
class MultiwordToken:
    """A surface token (`del`) that spans the words `Document.words[start:end]` (`de`, `el`)."""

    form: str
    start: int
    end: int
    misc: str = "_"


@dataclass(slots=True)
class Sentence:
    """The words `Document.words[start:end]`."""

    start: int
    end: int
    id: str | None = None
    text: str | None = None
    tokens: list[MultiwordToken] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    """Comment lines that are not parsed into another field."""
    speaker: str | None = None
    incomplete: bool = False
    """True if annotation projection dropped some of its mentions, so an unlabelled span is not a negative example."""
    comment_indices: dict[str, int] = field(default_factory=dict, compare=False, repr=False)
    """The indices of the `sent_id`, `text` and `speaker` lines among the sentence's comment lines."""


@dataclass(slots=True)
class Mention:
    """The words `Document.words[start:end]`, excluding `gaps`."""

    start: int
    end: int
    head: int | None = None
    """The annotated head, as an index into `Document.words`. `find_head` supplies a fallback."""
    gaps: tuple[int, ...] = ()
    """The word indices that a discontinuous mention excludes."""
    attributes: dict[str, str] = field(default_factory=dict)
    """The other `global.Entity` fields, such as `etype` and `other`."""
    confidence: float | None = None
    antecedents: tuple[tuple[int, float], ...] = field(default=(), compare=False, repr=False)
    """A model's antecedent distribution: each candidate's head word index and probability. No writer stores it."""

    @property
    def indices(self) -> Sequence[int]:
        """The mention's indices into `Document.words`."""
        span = range(self.start, self.end)
        return [index for index in span if index not in self.gaps] if self.gaps else span


@dataclass(slots=True)
class Entity:
    """Coreferent mentions, in text order."""

    id: str
    mentions: list[Mention] = field(default_factory=list)


@dataclass(slots=True)
class Document:
    """A text with its words (including empty nodes), sentences and entities."""

    id: str
    words: list[Word] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    style: str = ""
    """The annotation style that the file declares, else the name of the file's format."""
    text: str | None = None
    """The raw text that `Word.offsets` index, if the document has one."""
    entity_fields: tuple[str, ...] = ()
    """The fields that `global.Entity` declares; empty for the default `eid-etype-head-other`."""
    record: dict[str, Any] = field(default_factory=dict)
    """The remaining fields of the source JSON Lines record."""
    has_explicit_id: bool = True
    """False if the file has no id for the document, so that `id` is derived from the file name."""

    def iter_mentions(self) -> Iterator[tuple[Entity, Mention]]:
        """Yield each mention with its entity."""
        return ((entity, mention) for entity in self.entities for mention in entity.mentions)
