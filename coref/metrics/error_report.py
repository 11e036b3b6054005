"""The HTML report of a prediction's errors in context."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from coref.corpus.offsets import TextOffsets
from coref.metrics.assignment import solve_assignment
from coref.metrics.error_analysis import (
    MENTION_TYPES,
    VERDICT_DESCRIPTIONS,
    MentionDiagnosis,
    Verdict,
    classify_mention,
    diagnose_mentions,
)
from coref.metrics.matching import Matching, ScoredMention, compute_word_positions
from coref.metrics.scores import Scores
from coref.render.page import Mark, escape, render_marked_text, render_page
from coref.text.language import Language

_STYLE = """
body { max-width: 90rem }
.sides { table-layout: fixed; width: 100% }
.sides td { overflow-wrap: anywhere }
.sides ul { margin: 0; padding: 0; list-style: none; font-size: .85rem }
.sides li { margin-bottom: .3rem }
"""
_MAX_EXPANDED_DOCUMENTS = 3
"""With more documents than this, each is initially collapsed."""


def render_error_report(
    matchings: Sequence[Matching], scores: Scores, language: Language | None = None
) -> Iterator[str]:
    """Yield the HTML of `scores`, error counts by mention type, and each of `matchings` as a side-by-side table.

    `language` determines the mention types, if it is set.
    """
    all_diagnoses = [list(diagnose_mentions(matching)) for matching in matchings]
    counts = Counter(
        (_classify_diagnosis(matching, diagnosis, language), diagnosis.verdict)
        for matching, diagnoses in zip(matchings, all_diagnoses, strict=True)
        for diagnosis in diagnoses
    )

    def render_body() -> Iterator[str]:
        yield f'<p>CoNLL F1 <b>{scores.conll:.2f}</b> <span class="muted">({escape(scores.signature)})</span></p>\n'
        yield from _render_counts(counts)
        if not scores.settings.singletons:
            yield '<p class="muted">Singletons are excluded, so a mention predicted as one counts as missed.</p>\n'
        yield "<h2>Documents</h2>\n"
        for matching, diagnoses in zip(matchings, all_diagnoses, strict=True):
            error_counts = Counter[Verdict](
                diagnosis.verdict for diagnosis in diagnoses if diagnosis.verdict != "right"
            )
            summary = (
                ", ".join(
                    f"{error_counts[verdict]} {verdict}" for verdict in VERDICT_DESCRIPTIONS if error_counts[verdict]
                )
                or "no errors"
            )
            yield f"<details data-scope{' open' * (len(matchings) <= _MAX_EXPANDED_DOCUMENTS)}>"
            yield f'<summary>{escape(matching.gold_document.id)} <span class="muted">{summary}</span></summary>\n'
            yield from _ComparisonTable(matching).render(diagnoses, language.code if language else "")
            yield "</details>\n"

    return render_page("Coreference errors", render_body(), _STYLE)


def _classify_diagnosis(matching: Matching, diagnosis: MentionDiagnosis, language: Language | None) -> str:
    document = matching.predicted_document if diagnosis.verdict == "extra" else matching.gold_document
    return classify_mention(document, diagnosis.span.mention, language)


def _render_counts(counts: Counter[tuple[str, Verdict]]) -> Iterator[str]:
    rows = {
        mention_type: [counts[mention_type, verdict] for verdict in VERDICT_DESCRIPTIONS]
        for mention_type in MENTION_TYPES
    }
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    yield '<table id="counts"><tr><th>mention type' + "".join(
        f'<th class="number">{name}' for name in VERDICT_DESCRIPTIONS
    )
    for mention_type, row in rows.items():
        if any(row) or mention_type == "all":
            yield f"\n<tr><th>{mention_type}" + "".join(f'<td class="number">{count:,}' for count in row)
    yield '</table>\n<p class="muted">'
    yield (
        "<br>".join(f"<b>{verdict}</b>: {description}" for verdict, description in VERDICT_DESCRIPTIONS.items())
        + "</p>\n"
    )


class _ComparisonTable:
    """One document's gold and predicted mentions, both marked in the gold text."""

    def __init__(self, matching: Matching) -> None:
        document = matching.gold_document
        self.matching = matching
        self.text_offsets = TextOffsets.from_document(document)
        self.positions = compute_word_positions(document)
        self.sentences = [sentence for sentence in document.sentences if sentence.start < sentence.end]
        self.colours = _assign_colours(matching)

    def render(self, diagnoses: list[MentionDiagnosis], language: str) -> Iterator[str]:
        twins = dict(self.matching.pairs)
        gold, predicted = defaultdict[int, list[Mark]](list), defaultdict[int, list[Mark]](list)
        notes = defaultdict[int, list[str]](list)
        for diagnosis in sorted(diagnoses, key=lambda diagnosis: diagnosis.span.positions[0]):
            note = self._describe_error(diagnosis)
            if diagnosis.gold_entity is not None:
                mark = self._create_mark(
                    diagnosis.span, diagnosis.gold_entity, note if diagnosis.verdict == "missed" else ""
                )
                gold[self._find_row(diagnosis.span)].append(mark)
            if diagnosis.predicted_entity is not None:
                span = diagnosis.span if diagnosis.verdict == "extra" else twins[diagnosis.span]
                predicted[self._find_row(span)].append(
                    self._create_mark(span, self.colours[diagnosis.predicted_entity], note)
                )
            if note:
                notes[self._find_row(diagnosis.span)].append(f"<li><b>{diagnosis.verdict}</b> {escape(note)}")
        yield '<table class="sides"><tr><th>Gold<th>Predicted<th style="width:26%">Errors\n'
        for row in range(len(self.sentences)):
            cells = (
                f'<td class="text" lang="{escape(language)}">{self._render_sentence(row, side[row])}</td>'
                for side in (gold, predicted)
            )
            yield f"<tr>{''.join(cells)}<td><ul>{''.join(notes[row])}</ul></td>\n"
        yield "</table>\n"

    def _find_row(self, span: ScoredMention) -> int:
        index = bisect_left(self.positions, span.positions[0])
        return max(bisect_right(self.sentences, index, key=lambda sentence: sentence.start) - 1, 0)

    def _get_character_range(self, span: ScoredMention) -> tuple[int, int]:
        start, end = bisect_left(self.positions, span.positions[0]), bisect_right(self.positions, span.positions[-1])
        if start == len(self.positions):  # a predicted zero after the last word
            return len(self.text_offsets.text), len(self.text_offsets.text)
        if start == end:  # a predicted zero where the gold has none
            return self.text_offsets.offsets[start][0], self.text_offsets.offsets[start][0]
        return self.text_offsets.get_character_range(replace(span.mention, start=start, end=end))

    def _create_mark(self, span: ScoredMention, colour: int, note: str) -> Mark:
        return Mark(*self._get_character_range(span), colour, note, str(colour + 1), "wrong" if note else "")

    def _render_sentence(self, row: int, marks: list[Mark]) -> str:
        sentence = self.sentences[row]
        start, end = self.text_offsets.offsets[sentence.start][0], self.text_offsets.offsets[sentence.end - 1][1]
        clipped_marks = [
            replace(mark, start=min(mark.start, end) - start, end=min(mark.end, end) - start) for mark in marks
        ]
        return render_marked_text(self.text_offsets.text[start:end], clipped_marks)

    def _describe_error(self, diagnosis: MentionDiagnosis) -> str:
        if diagnosis.verdict == "right":
            return ""
        note = self._quote_mention(diagnosis.span)
        if diagnosis.linked_to:
            note += f" is linked to {self._quote_mention(diagnosis.linked_to)}"
        if diagnosis.antecedent and diagnosis.verdict != "missed":
            note += f"{', and' if diagnosis.linked_to else ''} belongs with {self._quote_mention(diagnosis.antecedent)}"
        return note

    def _quote_mention(self, span: ScoredMention) -> str:
        start, end = self._get_character_range(span)
        text = " ".join(self.text_offsets.text[start:end].split()) or "∅"
        return f"“{text if len(text) <= 50 else text[:50] + '…'}”"


def _assign_colours(matching: Matching) -> list[int]:
    """Return each predicted entity's colour index: that of its aligned gold entity, or else an unused one."""
    rows, columns = len(matching.gold), len(matching.predicted)
    gold_by_predicted = {
        column: row for row, column in solve_assignment(matching.build_clusterings().overlap_counts, rows, columns)
    }
    unused_colours = iter(range(rows, rows + columns))
    return [
        gold_by_predicted[column] if column in gold_by_predicted else next(unused_colours) for column in range(columns)
    ]
