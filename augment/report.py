"""The `--report` page of a run, collected while its documents stream."""

import heapq
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

from augment.counts import Counts
from augment.engine import TranslatedDocument
from augment.html_report import (
    MarkedSentence,
    SentencePairRow,
    render_document,
    render_heading,
    render_report,
    render_sentences,
)
from augment.projection.source import SourceMention
from augment.projection.target import TargetSentence
from augment.translators.base import Direction
from coref.corpus.raw_text import build_document
from coref.render.page import Mark

REVIEW_THRESHOLD = 0.7
"""A mention with a lower confidence is listed as doubtful."""
MAX_LISTED_SENTENCES = 200


def record_report(
    results: Iterable[TranslatedDocument], counts: Counts, direction: Direction, path: Path
) -> Iterator[TranslatedDocument]:
    """Yield `results`, then write their report, with `counts` and `direction`, to `path`. Rows are buffered on disk."""
    dropped: list[SentencePairRow] = []
    doubtful: list[tuple[float, SentencePairRow]] = []
    with tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent) as document_sections:
        for result in results:
            entity_numbers: dict[int, int] = {}
            rows = [_build_row(target, entity_numbers) for target in result.sentences]
            document_sections.write(render_document(result.document.id, rows))
            for target, row in zip(result.sentences, rows, strict=True):
                if target.drop_reasons:
                    dropped.append(row)
                elif row.problems:
                    doubtful.append((min(placement.confidence for placement in target.placements.values()), row))
            del dropped[MAX_LISTED_SENTENCES:]
            doubtful = heapq.nsmallest(MAX_LISTED_SENTENCES, doubtful, key=lambda item: item[0])
            yield result
        document_sections.seek(0)
        doubtful_caption = _format_caption(doubtful, f"with a confidence below {REVIEW_THRESHOLD}, lowest first")
        review_sections = [
            render_heading("Dropped mentions", _format_caption(dropped, "in the order of the corpus")),
            render_sentences(dropped),
            render_heading("Doubtful mentions", doubtful_caption),
            render_sentences(row for _, row in doubtful),
            render_heading("Documents", "Point at a mention to see its entity. ∅ is a zero."),
        ]
        title = f"Translation from {direction.source.code} to {direction.target.code}"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(render_report(title, counts.iter_rows(), chain(review_sections, document_sections)))


def _format_caption(rows: Sequence[object], order: str) -> str:
    if not rows:
        return "None."
    return f"The first {len(rows)} sentences, {order}." if len(rows) == MAX_LISTED_SENTENCES else f"Sentences {order}."


def _build_row(target: TargetSentence, entity_numbers: dict[int, int]) -> SentencePairRow:
    """Return the row of `target`. `entity_numbers` numbers its document's entities by `id()`, and is extended."""
    source = target.source
    source_offsets = list(zip(source.starts, source.ends, strict=True))
    words = build_document(target.text, [target.tokens]).words if target.tokens else []
    target_offsets = [word.offsets for word in words if word.offsets]
    source_marks, target_marks, problems = [], [], []
    for mention in sorted(source.mentions, key=lambda mention: mention.original.start):
        number = entity_numbers.setdefault(id(mention.entity), len(entity_numbers) + 1)
        tooltip, status = _describe_outcome(target, mention)
        start, end = _get_character_span(source_offsets, mention.start, mention.end)
        source_marks.append(Mark(start, end, number, tooltip, str(number), status))
        if placement := target.placements.get(mention):
            start, end = _get_character_span(target_offsets, placement.start, placement.end)
            target_marks.append(Mark(start, end, number, tooltip, str(number), status))
        if status:
            problems.append(f"{number}: {tooltip}")
    return SentencePairRow(
        source.sentence.id or "",
        MarkedSentence(source.language.code, source.text, source_marks),
        MarkedSentence(target.language.code, target.text, target_marks),
        problems,
    )


def _describe_outcome(target: TargetSentence, mention: SourceMention) -> tuple[str, Literal["", "doubtful", "wrong"]]:
    if not (placement := target.placements.get(mention)):
        return target.drop_reasons[mention], "wrong"
    details = (placement.method, target.rewrites.get(mention), f"confidence {placement.confidence:.2f}")
    return ", ".join(filter(None, details)), "doubtful" if placement.confidence < REVIEW_THRESHOLD else ""


def _get_character_span(offsets: Sequence[tuple[int, int]], start: int, end: int) -> tuple[int, int]:
    """Return the character span of the words `offsets[start:end]`; for a zero, an empty span at its position."""
    if start < end:
        return offsets[start][0], offsets[end - 1][1]
    position = offsets[start][0] if start < len(offsets) else max((end for _, end in offsets), default=0)
    return position, position
