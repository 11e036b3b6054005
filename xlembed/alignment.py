"""Aligned vectors of two languages, and their directory format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from xlembed.common.errors import UserError
from xlembed.common.files import PathName
from xlembed.common.manifest import DirectoryFormat
from xlembed.vectors import Floats, Rows, Vectors

ALIGNED_FORMAT = DirectoryFormat("aligned vectors", 1, "xlembed align")
_ROLES = ("source", "target")
_ARRAY_NAMES = ("hubness", "translations", "scores")


@dataclass(frozen=True, eq=False, repr=False)
class AlignedLanguage:
    """One language's vectors and ranked translations in an alignment."""

    language: str
    vectors: Vectors
    """Unit vectors in the shared space."""
    hubness: Floats
    """[words] The mean cosine similarity to the word's nearest neighbours in the other language."""
    translations: Rows
    """[words, k] Row indices in the other language, by descending score."""
    scores: Floats
    """[words, k] The scores of `translations`: CSLS plus the spelling and rarity terms."""


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """The vectors of two languages in a shared space, with each word's top-ranked translations."""

    source: AlignedLanguage
    target: AlignedLanguage
    record: Mapping[str, Any]
    """The settings, inputs and metrics that the manifest stores."""

    def __repr__(self) -> str:
        return f"Alignment({', '.join(f'{side.language}: {side.vectors}' for side in (self.source, self.target))})"

    @property
    def languages(self) -> tuple[str, str]:
        return self.source.language, self.target.language

    def get_sides(self, source: str | None = None) -> tuple[AlignedLanguage, AlignedLanguage]:
        """Return the side of the language `source` (by default the source side) and the opposite side.

        Raises `UserError` if `source` is not one of `languages`.
        """
        if source in (None, self.source.language):
            return self.source, self.target
        if source == self.target.language:
            return self.target, self.source
        raise UserError(
            f"the aligned vectors are for {' and '.join(self.languages)}, not {source}; name one of the two"
        )

    def vectors(self, language: str) -> Vectors:
        """Return the shared-space vectors of `language`. Raises `UserError` if it is not one of `languages`."""
        return self.get_sides(language)[0].vectors

    def translate(self, word: str, source: str | None = None, k: int = 1) -> list[tuple[str, float]]:
        """Return up to `k` (translation, score) pairs for `word`, best first, or `[]` if it is out of vocabulary.

        `source` is the language of `word`. Raises `UserError` if it is not one of `languages`.
        """
        source_side, target_side = self.get_sides(source)
        row = source_side.vectors.find(word)
        if row is None:
            return []
        ranked = zip(source_side.translations[row, :k].tolist(), source_side.scores[row, :k].tolist(), strict=True)
        return [(target_side.vectors.words[translation], score) for translation, score in ranked]

    def get_input_path(self, role: str) -> Path | None:
        """Return the recorded path of the input vectors for `role` (`source` or `target`), or None."""
        path = self.record.get("inputs", {}).get(role, {}).get("path")
        return Path(path) if path else None

    def save(self, folder: PathName) -> None:
        """Atomically write the directory `folder`, replacing an earlier alignment there.

        Raises `UserError` if it is not writable or contains other files.
        """
        with ALIGNED_FORMAT.write(folder, {"languages": self.languages, "record": self.record}) as staging_path:
            for role, side in zip(_ROLES, self.get_sides(), strict=True):
                words = json.dumps(side.vectors.words, ensure_ascii=False)
                (staging_path / f"{role}.words.json").write_text(words, encoding="utf-8")
                _save_array(staging_path / f"{role}.vectors.npy", side.vectors.matrix)
                for name in _ARRAY_NAMES:
                    _save_array(staging_path / f"{role}.{name}.npy", getattr(side, name))


def load(folder: PathName) -> Alignment:
    """Return the alignment stored in the directory `folder`, with its arrays memory-mapped.

    Raises `UserError` if the directory is invalid, corrupt or of a newer format version.
    """
    manifest = ALIGNED_FORMAT.read(folder)
    try:
        source, target = (
            _load_side(Path(folder), role, language)
            for role, language in zip(_ROLES, manifest["languages"], strict=True)
        )
        return Alignment(source, target, manifest["record"])
    except ValueError, KeyError, TypeError:
        raise UserError("the arrays or the manifest are corrupt; copy the directory again", folder) from None


def _save_array(path: Path, array: Floats | Rows) -> None:
    """Save `array` through `file.write`: with a real file object numpy writes in C and can miss a full disk."""
    with path.open("wb") as file:
        np.save(SimpleNamespace(write=file.write), array)


def _load_side(directory: Path, role: str, language: str) -> AlignedLanguage:
    def load_array(name: str) -> Any:
        return np.asarray(np.load(directory / f"{role}.{name}.npy", mmap_mode="c"))

    words = json.loads((directory / f"{role}.words.json").read_bytes())
    return AlignedLanguage(language, Vectors(words, load_array("vectors")), *map(load_array, _ARRAY_NAMES))
