"""The HTML report of a bootstrap run, which needs no labels in the target language."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from coref.corpus.document import Document
from coref.corpus.formats import read_corpus
from coref.corpus.offsets import TextOffsets
from coref.inference.html_report import LEGEND, render_text_with_entities
from coref.render.page import escape, render_page
from coref.resolver import Resolver
from coref.text.language import get_language_name, load_language

from ..pipeline.runner import StepResult
from ..pipeline.tables import METRIC_TITLES
from .inputs import BootstrapOptions

SAMPLE_COUNT = 5
MAX_SAMPLE_WORDS = 200
_MAX_CANDIDATES = 200
"""The number of documents of each text from which the samples are drawn."""
_STYLE = """
body { max-width: 52rem; }
td:first-child, .number { white-space: nowrap; }
.caveat { border-left: 4px solid var(--error); padding-left: .75rem; }
"""


def render_report(options: BootstrapOptions, step_results: Sequence[StepResult], model: Path) -> str:
    """Return the page for the finished `step_results`, with sample predictions by `model` on `options.text`."""
    source, target = (get_language_name(load_language(name).code) for name in (options.source, options.target))
    translations, scores = (
        [result for result in step_results if result.step.stage.name == stage] for stage in ("translate", "score")
    )
    body = [
        f"<p>The model in <code>{escape(model)}</code> was trained on <code>{escape(options.corpus.name)}</code>.</p>",
        *_render_projection(translations),
        *_render_scores(scores, step_results),
        *_render_samples(options, translations, model),
    ]
    return "".join(render_page(f"Coreference for {target}, from {source}", (f"{part}\n" for part in body), _STYLE))


def _render_projection(translations: Sequence[StepResult]) -> Iterator[str]:
    yield "<h2>Mentions kept</h2>"
    yield "<p>A mention is kept if it was found in the translation. That does not show that its span is right.</p>"
    rows = []
    for translation in translations:
        counts = translation.result or {}
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in counts["dropped"].items())
        kept_fraction = counts["kept"] / max(counts["mentions"], 1)
        sizes = (f"{counts[key]:,}" for key in ("documents", "mentions", "kept"))
        rows.append([translation.step.name, *sizes, f"{kept_fraction:.1%}", reasons or "none"])
    yield _render_table(["Step", "Documents", "Mentions", "Kept", "Rate", "Reasons for dropping"], rows)


def _render_scores(scores: Sequence[StepResult], step_results: Sequence[StepResult]) -> Iterator[str]:
    yield "<h2>Scores on translated dev (optimistic)</h2>"
    yield (
        '<p class="caveat">Expect lower scores on real text. The dev set is machine-translated like the training set, '
        "its labels are projected, and it also selected the epoch and the thresholds. For a real score, correct some "
        "predictions and score against them, as <code>docs/new-language.md</code> describes.</p>"
    )
    rows = []
    for score in scores:
        metrics = score.result or {}
        interval = "{:.1f} to {:.1f}".format(*metrics["interval"]) if metrics["interval"] else "-"
        f1_scores = [*(metrics[name]["f1"] for name in METRIC_TITLES), metrics["conll"]]
        rows.append([score.step.name, f"{metrics['documents']:,}", *(f"{f1:.1f}" for f1 in f1_scores), interval])
    yield _render_table(["Step", "Documents", *METRIC_TITLES.values(), "CoNLL F1", "95% interval"], rows)
    summaries = [f"{result.step.id}: {result.summary}" for result in step_results if result.step.stage.trains_model]
    yield f'<p class="muted">Each metric is an F1 score. {escape("; ".join(summaries))}.</p>'


def _render_samples(options: BootstrapOptions, translations: Sequence[StepResult], model: Path) -> Iterator[str]:
    if options.text:
        yield "<h2>Predictions on your text</h2>"
        yield "<p>The model may have been trained on its teacher's predictions for these passages.</p>"
        corpora = [options.read_text(path) for path in options.text]
    else:
        yield "<h2>Predictions on translated text</h2>"
        yield "<p>Pass raw text with <code>--text</code> to see predictions on real text, and to train on it.</p>"
        corpora = [read_corpus(translation.step.output) for translation in translations[-1:]]
    yield LEGEND
    documents = [*islice(corpus, _MAX_CANDIDATES) for corpus in corpora]
    resolver = Resolver.load(model, device=options.device)
    for document in documents[:: max(1, len(documents) // SAMPLE_COUNT)][:SAMPLE_COUNT]:
        result = resolver(_extract_excerpt(document), options.target, check_language=False)
        yield f"<section data-scope><h3>{escape(document.id)}</h3>{render_text_with_entities(result)}</section>"


def _extract_excerpt(document: Document) -> str:
    """Return the opening sentences of `document`: as many as fit in `MAX_SAMPLE_WORDS`, and at least one."""
    ends = [sentence.end for sentence in document.sentences if 0 < sentence.end <= MAX_SAMPLE_WORDS]
    offsets = TextOffsets.from_document(document)
    return offsets.text[: offsets.offsets[: max(ends, default=MAX_SAMPLE_WORDS)][-1][1]].strip()


def _render_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table whose columns are right-aligned if their cell in the first row starts with a digit."""
    rows = list(rows)
    classes = [' class="number"' if rows and re.match(r"\d", rows[0][index]) else "" for index in range(len(header))]
    lines = [
        "".join(f"<{tag}{attribute}>{escape(cell)}</{tag}>" for attribute, cell in zip(classes, cells, strict=True))
        for tag, cells in [("th", header), *(("td", row) for row in rows)]
    ]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
