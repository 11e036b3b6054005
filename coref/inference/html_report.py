"""The HTML output of `coref predict`: texts with their entities."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain

from coref.inference.result import Result, TextEntity
from coref.inference.terminal import DROPPED_SUBJECT_SYMBOL
from coref.render.page import Mark, escape, render_marked_text, render_page
from coref.rewrite.edits import DEFAULT_CONFIDENCE, Edit, apply_edits

_MAX_NAME_LENGTH = 50
_MAX_VARIANTS = 8
"""The number of distinct mention texts listed under an entity's name."""
_STYLE = """
aside table { width: 100%; overflow-wrap: anywhere; }
aside .number { white-space: nowrap; }
@media (min-width: 60rem) {
  section { display: grid; grid-template-columns: minmax(0, 1fr) 24rem; column-gap: 2rem; align-items: start; }
  section > h2 { grid-column: 1 / -1; }
  aside { position: sticky; top: 1rem; max-height: calc(100vh - 2rem); overflow-y: auto; }
}
"""
LEGEND = (
    '<p class="muted">Hover over a mention to highlight its entity. '
    "A dotted underline marks a low-confidence link, and ∅ a dropped subject.</p>\n"
)


def render_prediction_report(results: Iterable[tuple[Result, list[Edit] | None]]) -> Iterator[str]:
    """Stream a page with a section for each of `results`. A result paired with edits also shows its resolved text."""
    sections = (_render_section(result, edits) for result, edits in results)
    return render_page("Coreference", chain([LEGEND], sections), _STYLE)


def render_text_with_entities(result: Result) -> str:
    """Return the text of `result` as an HTML element in which every mention is highlighted."""
    return _render_text(result, result.text, _mark_mentions(result))


def _render_section(result: Result, edits: list[Edit] | None) -> str:
    texts = render_text_with_entities(result)
    if edits is not None:
        resolved_text = apply_edits(result.text, edits)
        texts += f"\n<h3>Resolved</h3>\n{_render_text(result, resolved_text, _mark_replacements(result, edits))}"
    heading = f"<h2>{escape(result.document.id)}</h2>"
    return f"<section data-scope>{heading}\n<div>{texts}</div>\n<aside>{_render_entities(result)}</aside></section>\n"


def _render_entities(result: Result) -> str:
    """Return the table of entities, the most frequently mentioned first."""
    if not result.entities:
        return '<p class="muted">No entities were found.</p>'
    numbered_entities = sorted(enumerate(result.entities, 1), key=lambda pair: -len(pair[1].mentions))
    rows = "".join(_render_entity_row(entity, number) for number, entity in numbered_entities)
    header = f'<tr><th>Entities ({len(result.entities):,})</th><th class="number">Mentions</th></tr>'
    return f"<table>{header}{rows}</table>"


def _render_entity_row(entity: TextEntity, number: int) -> str:
    mention_texts = [textwrap.shorten(mention.text, _MAX_NAME_LENGTH, placeholder="…") for mention in entity.mentions]
    name = entity.name or next(filter(None, mention_texts), "")
    variants = [text or DROPPED_SUBJECT_SYMBOL for text in dict.fromkeys(mention_texts) if text != name]
    if len(variants) > _MAX_VARIANTS:
        variants[_MAX_VARIANTS:] = ["…"]
    name_html = render_marked_text(name, [Mark(0, len(name), number, label=str(number))])
    variants_html = f'<div class="muted">{escape(" · ".join(variants))}</div>'
    return f'<tr><td>{name_html}{variants_html}</td><td class="number">{len(entity.mentions)}</td></tr>'


def _render_text(result: Result, text: str, marks: Iterable[Mark]) -> str:
    return f'<div class="text" lang="{escape(result.language.code)}">{render_marked_text(text, marks)}</div>'


def _mark_mentions(result: Result) -> Iterator[Mark]:
    for number, entity in enumerate(result.entities, 1):
        for index, mention in enumerate(entity.mentions):
            title, is_doubtful = entity.name or f"Entity {number}", False
            if index and mention.confidence is not None:
                title, is_doubtful = f"{title} ({mention.confidence:.0%})", mention.confidence < DEFAULT_CONFIDENCE
            yield Mark(mention.start, mention.end, number, title, str(number), "doubtful" if is_doubtful else "")


def _mark_replacements(result: Result, edits: Iterable[Edit]) -> Iterator[Mark]:
    """Yield a mark for each of `edits`, with offsets into the resolved text."""
    number_by_entity_id = {entity.id: number for number, entity in enumerate(result.entities, 1)}
    shift = 0
    for edit in edits:
        start = edit.start + shift
        yield Mark(start, start + len(edit.replacement), number_by_entity_id[edit.entity], edit.original)
        shift += len(edit.replacement) - len(edit.original)
