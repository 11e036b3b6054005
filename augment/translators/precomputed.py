"""Translations that the user supplies in a file, with one line per sentence."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, islice

from rapidfuzz import fuzz, process
lazy import numpy as np

from augment.translators.base import Translation
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, normalise_unicode, read_lines

MAX_LINE_LENGTH = 100_000
MIN_SENTENCES_TO_DETECT_COPY = 5

ORDER_CHECK_BATCH_SIZE = 1000
MAX_SHIFT = 4
"""The largest offset between a sentence and its line that `check_line_order` can locate."""
COMPARED_CHARACTERS = 200
LENGTH_WEIGHT = 0.5
SHIFT_PENALTY = 0.04
"""Subtracted for each sentence, so that only a consistently better match adds up to `SHIFT_THRESHOLD`."""
SHIFT_THRESHOLD = 1.3
MIN_SENTENCES_TO_DETECT_MISMATCH = 100
MIN_MEAN_ADVANTAGE = 0.03
"""By how much sentences must match their own lines better than the neighbouring ones."""

_ORDER_HINT = "write one line for each line of `augment export`, in the same order"


class PrecomputedTranslations:
    """The lines of the file `path` in `encoding`, in order. An empty line stands for an untranslated sentence.

    Raises `UserError` unless the file has `sentence_count` lines, not counting empty ones at its end.
    """

    def __init__(self, path: PathName, sentence_count: int, encoding: str = "utf-8") -> None:
        self.path = path
        line_count = last_nonempty_line = 0
        for line_count, line in enumerate(read_lines(path, encoding), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise UserError("expected plain text with one sentence per line; check --encoding", path, line_count)
            if line.strip():
                last_nonempty_line = line_count
        if not last_nonempty_line <= sentence_count <= line_count:
            problem = f"the file has {last_nonempty_line:,} lines, and the corpus has {sentence_count:,} sentences"
            raise UserError(f"{problem}; {_ORDER_HINT}", path)
        self._lines: Iterator[str] = read_lines(path, encoding)

    def read_next(self, texts: Sequence[str]) -> list[Translation]:
        """Return the translations of the next sentences, `texts`. Raises `UserError` if they equal `texts`."""
        lines = [_normalise_line(line) for line in islice(self._lines, len(texts))]
        if len(set(texts)) >= MIN_SENTENCES_TO_DETECT_COPY and lines == list(map(_normalise_line, texts)):
            raise UserError("the file contains the source sentences themselves; pass their translations", self.path)
        return [Translation(line) for line in lines]


def _normalise_line(line: str) -> str:
    return " ".join(normalise_unicode(line).split())


def check_line_order(path: PathName, sentences: Iterable[str], encoding: str = "utf-8") -> None:
    """Raise `UserError` if the lines of the file `path` in `encoding` are not in the order of `sentences`.

    Each sentence is compared with its own line and the neighbouring ones, by spelling and length. The error names
    the first of a run of sentences that match a neighbouring line better. `sentences` is consumed to its end.
    """
    lines = map(_normalise_line, read_lines(path, encoding))
    for batch_index, batch in enumerate(batched(sentences, ORDER_CHECK_BATCH_SIZE, strict=False)):
        batch_lines = list(islice(lines, len(batch)))
        first_line = batch_index * ORDER_CHECK_BATCH_SIZE + 1
        if not any(batch_lines):
            continue
        gains = _compute_shift_gains(batch[: len(batch_lines)], batch_lines)
        runs = [(start, shift) for shift, values in gains.items() if (start := _find_run_start(values)) is not None]
        if runs:
            start, shift = min(runs, key=lambda run: (run[0], -gains[run[1]][run[0]]))
            number = first_line + start
            problem = f"the lines are shifted: sentence {number:,} is translated on line {number + shift:,}"
            raise UserError(f"{problem}; {_ORDER_HINT}", path, number)
        compared = np.concatenate([values[values != 0] for values in gains.values()])
        if (
            len(set(batch_lines)) >= MIN_SENTENCES_TO_DETECT_MISMATCH
            and compared.size
            and -compared.mean() < MIN_MEAN_ADVANTAGE
        ):
            raise UserError(
                f"the lines from here on do not match the corpus's sentences; {_ORDER_HINT}", path, first_line
            )


def _compute_shift_gains(sentences: Sequence[str], lines: Sequence[str]) -> dict[int, np.ndarray]:
    """Return, for each shift, how much better each of `sentences` matches the line at that shift than its own.

    The gain is 0 where either line is empty or out of range.
    """
    sentence_lengths, line_lengths = (np.array([len(text) for text in texts]) for texts in (sentences, lines))
    log_ratio = np.log(line_lengths.sum() / max(int(sentence_lengths[line_lengths > 0].sum()), 1))
    sentence_prefixes, line_prefixes = (
        [text[:COMPARED_CHARACTERS].lower() for text in texts] for texts in (sentences, lines)
    )

    def compute_scores(shift: int) -> np.ndarray:
        indices = np.arange(len(lines)) + shift
        shifted = indices.clip(0, len(lines) - 1)
        similarity = process.cpdist(sentence_prefixes, [line_prefixes[index] for index in shifted], scorer=fuzz.ratio)
        length_error = np.abs(np.log1p(line_lengths[shifted]) - np.log1p(sentence_lengths) - log_ratio)
        scores = similarity / 100 - LENGTH_WEIGHT * np.minimum(length_error, 1)
        valid_scores: np.ndarray = np.where((indices == shifted) & (line_lengths[shifted] > 0), scores, np.nan)
        return valid_scores

    aligned_scores = compute_scores(0)
    shifts = (shift for shift in range(-MAX_SHIFT, MAX_SHIFT + 1) if shift)
    return {shift: np.nan_to_num(compute_scores(shift) - aligned_scores) for shift in shifts}


def _find_run_start(gains: np.ndarray) -> int | None:
    """Return the index at which the first run of `gains` that reaches `SHIFT_THRESHOLD` starts (a CUSUM test)."""
    totals = np.concatenate([[0], np.cumsum(gains - SHIFT_PENALTY)])
    (ends,) = np.nonzero(totals - np.minimum.accumulate(totals) > SHIFT_THRESHOLD)
    return int(totals[: ends[0]].argmin()) if ends.size else None
