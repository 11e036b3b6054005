"""Word-by-word translation through aligned vectors."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from augment.translators.base import Direction, Translation
from coref.text.joining import join, text_of
from coref.text.language import OPEN_CLASSES, WORD_CACHE_SIZE
from coref.text.splitting import match_case
from coref.text.tokenizer import tokenize
from xlembed.common.errors import UserError

REVISION = 2
"""Increment it when a change to this file alters translations or links, to invalidate the cached ones."""
CANDIDATE_COUNT = 10


class Lexicon:
    """Replaces each word with its nearest translation of the same class. Names, numbers and unknown words are copied.

    Raises `UserError` if `direction` has no vectors.
    """

    def __init__(self, direction: Direction) -> None:
        if direction.vectors is None:
            raise UserError("the lexicon translator needs aligned vectors; pass their directory to --vectors")
        self._source, self._target, self._alignment = direction.source, direction.target, direction.vectors
        self._translate_word = lru_cache(WORD_CACHE_SIZE)(self._select_translation)

    @cached_property
    def version(self) -> str:
        source, target = self._alignment.get_sides(self._source.code)
        digest = hashlib.sha256(source.translations.tobytes())
        digest.update(
            repr((source.vectors.words, target.vectors.words, self._source.rules, self._target.rules)).encode()
        )
        return f"{REVISION} {digest.hexdigest()[:16]}"

    def translate(self, texts: Sequence[str]) -> Iterator[dict[str, Translation]]:
        yield {text: self._translate_sentence(text) for text in texts}

    def close(self) -> None:
        """The lexicon holds no resources."""

    def _translate_sentence(self, text: str) -> Translation:
        tokens = tokenize(text, self._source)
        words = [*token.words for token in tokens]
        source_tokens = [token for token in tokens for _ in token.words]
        first_index = next((index for index, word in enumerate(words) if word[0].isalnum()), 0)
        unspaced_indices = {  # punctuation stays attached to its neighbour: `<b>`, `1+1`
            index
            for index, (previous, token) in enumerate(pairwise(source_tokens), 1)
            if previous.end == token.start
            and "punctuation" in map(self._source.get_word_class, (previous.form, token.form))
        }
        translated_words = [self._translate_word(word, index == first_index) for index, word in enumerate(words)]
        translated_tokens = join(translated_words, self._target, unspaced_indices)
        target_tokens = [token for token in translated_tokens for _ in token.words]
        links = [
            (source.start, source.end, target.start, target.end)
            for source, target in zip(source_tokens, target_tokens, strict=True)
        ]
        return Translation(text_of(translated_tokens), links)

    def _select_translation(self, word: str, starts_sentence: bool) -> str:
        word_class = self._source.get_word_class(word)
        is_name = word_class == "name" and (not starts_sentence or self._is_always_capitalised(word))
        if not word[0].isalpha() or (is_name and not self._has_exonym(word)):
            return word
        candidates = self._list_candidates(word.lower() if starts_sentence else word)
        expected_classes = OPEN_CLASSES if word_class in OPEN_CLASSES else {word_class}
        matches = (
            candidate
            for candidate in candidates
            if self._target.get_word_class(candidate) in expected_classes
            and candidate.lower() not in self._target.contractions
        )
        best = next(matches, candidates[0] if candidates else word)
        return match_case(word, best if word_class == "name" else best.lower())

    def _list_candidates(self, word: str) -> list[str]:
        return [candidate for candidate, _ in self._alignment.translate(word, self._source.code, CANDIDATE_COUNT)]

    def _is_always_capitalised(self, word: str) -> bool:
        """Whether the vocabulary lacks the lower-case form of `word`."""
        vectors = self._alignment.vectors(self._source.code)
        row = vectors.find(word.lower())
        return row is None or vectors.words[row] != word.lower()

    def _has_exonym(self, name: str) -> bool:
        """Whether `name` and its translation are mutual nearest neighbours with one prefix (`España`, `Espanha`)."""
        best = next(iter(self._list_candidates(name)), "")
        back_translations = self._alignment.translate(best, self._target.code)
        return best[:2] == name[:2] and [word for word, _ in back_translations] == [name]
