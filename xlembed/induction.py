"""Bilingual lexicon induction from an alignment."""

from collections.abc import Iterable
from itertools import islice

from xlembed.alignment import Alignment
from xlembed.common.files import PathName, write_atomically
from xlembed.csls import find_mutual_pairs
from xlembed.vectors import normalise_case

type ScoredPair = tuple[str, str, float]


def induce(
    alignment: Alignment,
    source: str | None = None,
    size: int | None = None,
    min_score: float = 0.0,
    exclude: Iterable[str] = (),
) -> list[ScoredPair]:
    """Return the mutual best translations in `alignment` with their scores, by source word frequency.

    `source` is the language of the first column. At most `size` pairs are returned, each scoring at least `min_score`.
    A pair with a word of `exclude` on either side, ignoring case, is omitted.
    """
    source_side, target_side = alignment.get_sides(source)
    excluded = {normalise_case(word) for word in exclude}
    pairs = (
        (source_side.vectors.words[row], target_side.vectors.words[translation], float(source_side.scores[row, 0]))
        for row, translation in find_mutual_pairs(
            source_side.translations[:, 0], target_side.translations[:, 0]
        ).tolist()
    )
    selected = (pair for pair in pairs if pair[2] >= min_score and excluded.isdisjoint(map(normalise_case, pair[:2])))
    return list(islice(selected, size))


def write_pairs(pairs: Iterable[ScoredPair], path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Atomically write `pairs` to the dictionary file `path`. Raises `UserError` if it is one of `inputs`."""
    with write_atomically(path, inputs) as temporary_path:
        text = "".join(f"{word}\t{translation}\t{score:.3f}\n" for word, translation, score in pairs)
        temporary_path.write_text(text, encoding="utf-8", newline="\n")
