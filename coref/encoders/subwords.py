"""Subword tokenisation of words, windows over long sequences, and vocabulary pruning."""

import json
import math
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

NO_SPACE_AFTER, NO_SPACE_BEFORE = frozenset("([¿¡"), frozenset(".,;:!?)]%")
FREQUENT_SUBWORD_COUNT = 30_000
"""Pruning keeps this many of the most frequent subwords in the texts' alphabet, for words that the texts lack."""


class Window(NamedTuple):
    """The subwords `start:end` of a sequence. Those in `keep_start:keep_end` take their states from this window."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def split_windows(length: int, size: int) -> Iterator[Window]:
    """Yield the fewest windows of at most `size` that cover `length` subwords, with context around each boundary."""
    margin = size // 10
    window_count = max(1, math.ceil((length - 2 * margin) / (size - 2 * margin)))
    boundaries = [margin + (length - 2 * margin) * index // window_count for index in range(1, window_count)]
    for start, end in pairwise([0, *boundaries, length]):
        yield Window(max(0, start - margin), min(length, end + margin), start, end)


class Subwords(NamedTuple):
    """A tokenised sequence of words."""

    ids: NDArray[np.int64]
    counts: NDArray[np.int64]
    """The number of subwords of each word, at least 1."""


@dataclass(frozen=True)
class SubwordTokenizer:
    """A Hugging Face tokenizer with the ids that frame a window."""

    definition: str
    """The content of a `tokenizer.json` file."""
    cls_id: int
    sep_id: int
    unk_id: int
    window_size: int
    """The maximum number of subwords in a window, without the two that frame it."""

    @cached_property
    def backend(self) -> Any:
        backend = Tokenizer.from_str(self.definition)
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True  # a literal `</s>` in a text is text
        return backend

    def encode_text(self, text: str) -> list[int]:
        """Return the subword ids of `text`."""
        return list(self.backend.encode(text, add_special_tokens=False).ids)

    def encode_words(self, words: Sequence[str]) -> Subwords:
        """Tokenise `words` with the spacing that they would have in running text."""
        parts, word_ends = [], []
        length, is_attached = 0, True
        for word in words:
            parts.append(word if is_attached or word in NO_SPACE_BEFORE else f" {word}")
            length += len(parts[-1])
            word_ends.append(length)
            is_attached = word in NO_SPACE_AFTER
        encoding = self.backend.encode("".join(parts).encode(errors="replace").decode(), add_special_tokens=False)
        ids_by_word: list[list[int]] = [[] for _ in words]
        for subword_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            ids_by_word[min(bisect_right(word_ends, max(start, end - 1)), len(words) - 1)].append(subword_id)
        ids_by_word = [ids or [self.unk_id] for ids in ids_by_word]
        return Subwords(
            np.array([*ids for ids in ids_by_word], np.int64), np.array(list(map(len, ids_by_word)), np.int64)
        )

    def list_subwords(self) -> list[str]:
        """Return the vocabulary in the order of the ids."""
        vocabulary = self.backend.get_vocab()
        return sorted(vocabulary, key=vocabulary.get)

    def prune(self, words: Iterable[str], retained: Iterable[str] = ()) -> tuple[Self, list[int]]:
        """Return a tokenizer that splits `words` as this one does, and the old id of each of its subwords.

        It also keeps the subwords `retained`, single characters and the most frequent subwords. Only Unigram and
        WordPiece vocabularies are pruned, since BPE merges depend on each other.
        """
        definition, subwords = json.loads(self.definition), self.list_subwords()
        model = definition["model"]
        if model["type"] not in ("Unigram", "WordPiece") or len(model["vocab"]) != len(subwords):
            return self, list(range(len(subwords)))
        ids = {self.cls_id, self.sep_id, self.unk_id, *(token["id"] for token in definition["added_tokens"])}
        for batch in batched(sorted(set(words)), 1000, strict=False):
            ids.update(self.encode_text(" ".join(batch)), self.encode_text(" ".join(f"({word}" for word in batch)))
        retained = set(retained)
        ids.update(index for index, subword in enumerate(subwords) if subword in retained or _is_character(subword))
        alphabet = {*"▁#", *"".join(subwords[index] for index in ids if not _is_character(subwords[index]))}
        ids.update([index for index, word in enumerate(subwords) if alphabet.issuperset(word)][:FREQUENT_SUBWORD_COUNT])

        old_ids = sorted(ids)
        new_ids = {old_id: new_id for new_id, old_id in enumerate(old_ids)}
        if model["type"] == "Unigram":
            model |= {"vocab": [model["vocab"][index] for index in old_ids], "unk_id": new_ids[model["unk_id"]]}
        else:
            model["vocab"] = {subwords[old_id]: new_id for old_id, new_id in new_ids.items()}
        for token in definition["added_tokens"]:
            token["id"] = new_ids[token["id"]]
        pruned = replace(
            self,
            definition=json.dumps(definition | {"post_processor": None}, ensure_ascii=False),
            cls_id=new_ids[self.cls_id],
            sep_id=new_ids[self.sep_id],
            unk_id=new_ids[self.unk_id],
        )
        return pruned, old_ids


def _is_character(subword: str) -> bool:
    """Return whether `subword` is one Latin, Greek or Cyrillic character, punctuation mark or symbol."""
    character = subword.removeprefix("▁").removeprefix("##") or subword
    return len(character) == 1 and (ord(character) < 0x530 or unicodedata.category(character)[0] in "PS")
