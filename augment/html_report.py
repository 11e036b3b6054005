"""HTML for the report that shows a translated corpus beside its source."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from coref.render.page import Mark, escape, render_marked_text, render_page

STYLESHEET = """
.pairs { width: 100%; table-layout: fixed; }
.pairs .muted { overflow-wrap: anywhere; }
.pairs tr > :first-child { width: 11rem; }
.problem { color: var(--error); }
details { content-visibility: auto; contain-intrinsic-size: auto 2rem; }
@media (width < 45rem) { .pairs, .pairs :is(tbody, tr, td) { display: block; } .pairs th { display: none; } }
"""


@dataclass(frozen=True, slots=True)
class MarkedSentence:
    """A sentence in one language, with a mark for each mention."""

    language: str
    text: str
    marks: Sequence[Mark]


@dataclass(frozen=True, slots=True)
class SentencePairRow:
    """A sentence, its translation, and a message for each dropped or low-confidence mention."""

    sentence_id: str
    source: MarkedSentence
    translation: MarkedSentence
    problems: Sequence[str] = ()


def render_report(title: str, summary: Iterable[Sequence[object]], sections: Iterable[str]) -> Iterator[str]:
    """Yield the page `title` in chunks: a table of the `summary` rows, then the HTML of `sections`."""

    def render_body() -> Iterator[str]:
        yield "<table>\n"
        for name, *values in summary:
            cells = "".join(f'<td class="number">{escape(value)}</td>' for value in values)
            yield f'<tr><td style="white-space: pre">{escape(name)}</td>{cells}</tr>\n'
        yield "</table>\n"
        yield from sections

    return render_page(title, render_body(), STYLESHEET)


def render_heading(title: str, caption: str = "") -> str:
    """Return the HTML of a section's `title` and `caption`."""
    return f'<h2>{escape(title)}</h2>\n<p class="muted">{escape(caption)}</p>\n'


def render_sentences(rows: Iterable[SentencePairRow]) -> str:
    """Return a table of `rows` from any documents. Hovering over a mention highlights its entity in that row only."""
    return _render_table(_render_row(row, " data-scope") for row in rows)


def render_document(document_id: str, rows: Iterable[SentencePairRow]) -> str:
    """Return a table of one document's `rows`, collapsed under `document_id`."""
    table = _render_table(map(_render_row, rows))
    return f"<details data-scope><summary>{escape(document_id)}</summary>\n{table}</details>\n"


def _render_table(rows: Iterable[str]) -> str:
    header = "<tr><th>Sentence</th><th>Source</th><th>Translation</th></tr>\n"
    return f'<table class="pairs">{header}{body}</table>\n' if (body := "".join(rows)) else ""


def _render_row(row: SentencePairRow, attributes: str = "") -> str:
    problems = "".join(f'<div class="problem">{escape(problem)}</div>' for problem in row.problems)
    cells = "".join(
        f'<td class="text" lang="{escape(sentence.language)}">{render_marked_text(sentence.text, sentence.marks)}</td>'
        for sentence in (row.source, row.translation)
    )
    return f'<tr{attributes}><td class="muted">{escape(row.sentence_id)}{problems}</td>{cells}</tr>\n'
