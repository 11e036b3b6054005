"""A translated sentence with its projected mentions. Editing its words keeps their placements up to date."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from augment.projection.rules import get_categories
from augment.projection.source import SourceMention, SourceSentence
from coref.corpus.document import Word
from coref.text.joining import attach_clitics, contract_words
from coref.text.language import Language, normalise_case
from coref.text.splitting import match_case, split_word
from coref.text.tokenizer import Token, tokenize


@dataclass(slots=True)
class Placement:
    """The span `TargetSentence.words[start:end]`. A zero is empty, precedes `start`, and has its verb as `head`."""

    start: int
    end: int
    head: int
    confidence: float
    method: str
    gaps: tuple[int, ...] = ()

    @property
    def is_overt(self) -> bool:
        return self.start < self.end


@dataclass(slots=True)
class TargetSentence:
    """The tokenized translation of `source`. After projection, each source mention has a placement or a drop reason."""

    source: SourceSentence
    language: Language
    text: str
    tokens: list[Token] = field(init=False)
    words: list[str] = field(init=False)
    source_indices: list[int | None] = field(init=False)
    """For each word, the index of the source word that it translates."""
    placements: dict[SourceMention, Placement] = field(init=False, default_factory=dict)
    drop_reasons: dict[SourceMention, str] = field(init=False)
    rewrites: dict[SourceMention, str] = field(init=False, default_factory=dict)
    """The type of edit, for each mention whose words were edited."""

    def __post_init__(self) -> None:
        self.tokens = tokenize(self.text, self.language)
        self.words = [word for token in self.tokens for word in token.words]
        self.source_indices = [None] * len(self.words)
        self.drop_reasons = {mention: mention.drop_reason for mention in self.source.mentions if mention.drop_reason}

    def place_mention(self, mention: SourceMention, placement: Placement) -> None:
        """Store the `placement` of `mention`, and clear any drop reason."""
        self.placements[mention] = placement
        self.drop_reasons.pop(mention, None)

    def drop_mention(self, mention: SourceMention, reason: str) -> None:
        """Store the `reason` for dropping `mention`, and clear any placement."""
        self.placements.pop(mention, None)
        self.drop_reasons[mention] = reason

    def list_placements(self) -> list[tuple[SourceMention, Placement]]:
        """Return the placed mentions with their placements, in the order of `source.mentions`."""
        return [(mention, self.placements[mention]) for mention in self.source.mentions if mention in self.placements]

    def list_unplaced_mentions(self) -> list[SourceMention]:
        """Return the mentions that have no placement, in the order of `source.mentions`."""
        return [mention for mention in self.source.mentions if mention not in self.placements]

    def get_word_class(self, index: int) -> str:
        """Return the class of the word at `index`, or `punctuation` if `index` is out of range."""
        return self.language.get_word_class(self.words[index]) if 0 <= index < len(self.words) else "punctuation"

    def get_source_word(self, index: int) -> Word:
        """Return the tagged source word that the word at `index` translates, or a blank word if there is none."""
        source_index = self.source_indices[index] if 0 <= index < len(self.words) else None
        return Word("") if source_index is None else self.source.tagged_words[source_index]

    def find_token(self, index: int) -> tuple[int, range]:
        """Return the index of the token that contains the word at `index`, and the indices of that token's words."""
        start = 0
        for token_index, token in enumerate(self.tokens):
            if index < start + len(token.words):
                return token_index, range(start, start + len(token.words))
            start += len(token.words)
        return len(self.tokens), range(start, start)

    def is_enclitic(self, index: int) -> bool:
        """Whether the word at `index` is attached to a verb."""
        first = self.find_token(index)[1].start
        return first < index and "content" in get_categories(self.words[first], self.language)

    def replace_word(self, index: int, word: str) -> None:
        """Replace the word at `index` with `word`."""
        self.words[index] = word
        self._rebuild_token(*self.find_token(index))

    def append_clitic(self, index: int, clitic: str) -> int:
        """Attach `clitic` to the token that contains the word at `index`, and return the clitic's index."""
        token_index, word_indices = self.find_token(index)
        self._insert_words(word_indices.stop, [clitic])
        self._rebuild_token(token_index, range(word_indices.start, word_indices.stop + 1))
        token = self.tokens[token_index]
        if len(words := split_word(token.form, self.language)) == len(token.words):  # `comprar` is now `comprá`
            self.words[word_indices.start : word_indices.stop + 1] = words
            self.tokens[token_index] = token._replace(words=words)
        return word_indices.stop

    def insert_token_before(self, index: int, words: Sequence[str]) -> None:
        """Insert one token made of `words` before the token that starts with the word at `index`."""
        token_index, _ = self.find_token(index)
        self._insert_words(index, words)
        self._splice_tokens(token_index, token_index + 1, [self._build_token(words), self.tokens[token_index]])

    def insert_token_after(self, index: int, words: Sequence[str]) -> None:
        """Insert one token made of `words` after the token that ends with the word at `index`."""
        token_index, _ = self.find_token(index)
        self._insert_words(index + 1, words)
        self._splice_tokens(token_index, token_index + 1, [self.tokens[token_index], self._build_token(words)])

    def remove_word(self, index: int) -> None:
        """Remove the word at `index`, which must be a whole token, not the last one, and no mention's only word."""
        token_index, _ = self.find_token(index)
        del self.words[index], self.source_indices[index]
        self._splice_tokens(token_index, token_index + 2, [self.tokens[token_index + 1]])
        for placement in self.placements.values():
            old_indices = (placement.start, placement.end, placement.head, *placement.gaps)
            placement.start, placement.end, placement.head, *gaps = (old - (old > index) for old in old_indices)
            placement.gaps = tuple(gaps)

    def contract_with_previous(self, index: int) -> None:
        """Merge the word at `index` and the previous word into one token, if the language contracts them."""
        token_index, word_indices = self.find_token(index)
        if index and len(word_indices) == len(self.tokens[token_index - 1].words) == 1:
            pair = self.words[index - 1 : index + 1]
            if contract_words(pair[0], pair[1], self.language):
                self._splice_tokens(token_index - 1, token_index + 1, [self._build_token(pair)])

    def _rebuild_token(self, token_index: int, word_indices: range) -> None:
        token = self._build_token(self.words[word_indices.start : word_indices.stop])
        self._splice_tokens(token_index, token_index + 1, [token])

    def _build_token(self, words: Sequence[str]) -> Token:
        parts = tuple(map(normalise_case, words))
        contraction = self.language.contracted.get(parts) or next(
            (form for form, expansion in self.language.contractions.items() if expansion == parts), None
        )
        form = (
            match_case(words[0][0], contraction) if contraction else attach_clitics(words[0], words[1:], self.language)
        )
        return Token(form, 0, 0, tuple(words))

    def _splice_tokens(self, first: int, stop: int, tokens: Sequence[Token]) -> None:
        """Replace `self.tokens[first:stop]` with `tokens`, separated by spaces, and update the text and offsets."""
        offset, old_end = self.tokens[first].start, self.tokens[stop - 1].end
        replacement = " ".join(token.form for token in tokens)
        self.text = self.text[:offset] + replacement + self.text[old_end:]
        shift = offset + len(replacement) - old_end
        updated = []
        for token in tokens:
            updated.append(Token(token.form, offset, offset + len(token.form), token.words))
            offset += len(token.form) + 1
        updated += [Token(form, start + shift, end + shift, words) for form, start, end, words in self.tokens[stop:]]
        self.tokens[first:] = updated

    def _insert_words(self, index: int, words: Sequence[str]) -> None:
        """Insert `words` at `index`. Only the placements that extend to both sides of `index` grow."""
        self.words[index:index] = words
        self.source_indices[index:index] = [None] * len(words)

        def shift_index(old: int) -> int:
            return old + len(words) if old >= index else old

        for placement in self.placements.values():
            placement.end = shift_index(placement.end - 1) + 1 if placement.is_overt else shift_index(placement.start)
            placement.start, placement.head = shift_index(placement.start), shift_index(placement.head)
            placement.gaps = tuple(map(shift_index, placement.gaps))
