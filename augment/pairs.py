"""Word alignment of a file of sentence pairs, scored against any reference links in it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from augment.engine import resolve_direction
from augment.projection.links import MAX_ALIGNED_WORDS
from augment.word_alignment import SentencePair, WordAligner
from coref.corpus.limits import truncate_repr
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, read_lines, split_tab_cells
from xlembed.common.progress import Progress, ignore_progress

type Link = tuple[int, int]
"""A source word's index and a target word's index."""

BATCH_PAIRS = 256


@dataclass(frozen=True)
class AlignedPairs:
    """Each pair's links and, if the file has reference links, their precision, recall and F1 in percent."""

    links: list[list[Link]]
    scores: dict[str, float]

    def iter_lines(self) -> Iterator[str]:
        """Yield each pair's links in the Pharaoh format: `0-0 1-2`."""
        return (" ".join(f"{source}-{target}" for source, target in links) for links in self.links)

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return {"links": list(self.iter_lines()), **self.scores}


def align_pairs(
    pairs: PathName,
    source: str,
    target: str,
    *,
    vectors: str | None = None,
    encoder: str | None = None,
    encoding: str = "utf-8",
    progress: Progress = ignore_progress,
) -> AlignedPairs:
    """Return the word links of each sentence pair in the tab-separated file `pairs`, which is in `encoding`.

    `source` and `target` are the columns' languages. `vectors` (an aligned directory) and `encoder` (a model name)
    add features, and `progress` wraps the pairs. Raises `UserError` for an invalid line or argument.
    """
    sentence_pairs, references = read_pairs(pairs, encoding)
    aligner = WordAligner(resolve_direction(source, target, vectors), encoder)
    nonempty_pairs = list(filter(all, sentence_pairs))
    batches = batched(progress(nonempty_pairs, "aligning", len(nonempty_pairs)), BATCH_PAIRS, strict=False)
    predictions = (*aligner.predict_links(batch) for batch in batches)
    links = [next(predictions) if all(pair) else [] for pair in sentence_pairs]
    return AlignedPairs(links, score_links(links, references) if any(references) else {})


def score_links(predictions: Sequence[Collection[Link]], references: Sequence[Collection[Link]]) -> dict[str, float]:
    """Return the precision, recall and F1 of `predictions` in percent, over the pairs with non-empty `references`."""
    scored = [(set(predicted), set(gold)) for predicted, gold in zip(predictions, references, strict=True) if gold]
    correct = 100 * sum(len(predicted & gold) for predicted, gold in scored)
    predicted_count, gold_count = sum(len(predicted) for predicted, _ in scored), sum(len(gold) for _, gold in scored)
    return {
        "precision": correct / max(predicted_count, 1),
        "recall": correct / gold_count,
        "f1": 2 * correct / (predicted_count + gold_count),
    }


def read_pairs(path: PathName, encoding: str = "utf-8") -> tuple[list[SentencePair], list[list[Link]]]:
    """Return the sentence pairs of the file `path` in `encoding`, and the reference links of each.

    Blank lines are skipped, and one side may be empty. Raises `UserError` for an invalid line, or if there is no pair.
    """
    pairs: list[SentencePair] = []
    references = []
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        columns = [[word for word in cell.strip().split(" ") if word] for cell in split_tab_cells(line)]
        if len(columns) < 2 or any(columns[3:]):
            raise UserError(
                "expected source words, a tab, target words, and optionally a tab and links", path, line_number
            )
        source_words, target_words, links = [*columns, []][:3]
        if max(len(source_words), len(target_words)) > MAX_ALIGNED_WORDS:
            raise UserError(
                f"the line has over {MAX_ALIGNED_WORDS:,} words; write one sentence per line", path, line_number
            )
        pairs.append((source_words, target_words))
        references.append([_parse_link(link, pairs[-1], path, line_number) for link in links])
    if not pairs:
        raise UserError("no sentence pairs found; write source words, a tab and target words on each line", path)
    return pairs, references


def _parse_link(text: str, pair: SentencePair, path: PathName, line_number: int) -> Link:
    match = re.fullmatch(r"(\d{1,9})-(\d{1,9})", text)
    if not match or int(match[1]) >= len(pair[0]) or int(match[2]) >= len(pair[1]):
        message = f"invalid link {truncate_repr(text)}; write links as 0-0 1-2, with word indices from 0"
        raise UserError(message, path, line_number)
    return int(match[1]), int(match[2])
