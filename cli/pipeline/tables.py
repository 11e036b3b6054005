"""A grid's results table as Markdown, CSV and LaTeX. Names are validated, so only `_` and `%` need escaping."""

import csv
import io
from collections.abc import Callable, Sequence
from typing import Any

from .comparison import GridRow

METRIC_TITLES = {"mentions": "Mentions", "muc": "MUC", "bcub": "B³", "ceafe": "CEAF-e"}
_LABEL_COLUMN_COUNT = 2
_LATEX_ESCAPES = str.maketrans({"_": r"\_", "%": r"\%", "³": "$^3$", "<": "$<$"})


def format_cells(rows: Sequence[GridRow]) -> list[list[str]]:
    """Return the header and the human-readable cells of each of `rows`."""
    header = ["Score", "Variant", *METRIC_TITLES.values(), "CoNLL", "Seed SD", "95% interval", "Difference", "p"]
    return [header, *map(_format_row, rows)]


def _format_row(row: GridRow) -> list[str]:
    f1_scores = [*(row.scores.metrics[name].f1 for name in METRIC_TITLES), row.scores.conll]
    seed_std = "-" if row.seed_std is None else f"{row.seed_std:.1f}"
    test_cells = ["-", "-"]
    if difference := row.difference:
        p_value = "<0.001" if difference.p_value < 0.001 else f"{difference.p_value:.3f}"
        test_cells = ["{:+.1f} ({:+.1f} to {:+.1f})".format(difference.difference, *difference.interval), p_value]
    interval = "{:.1f} to {:.1f}".format(*row.interval)
    return [row.score, row.variant, *(f"{f1:.1f}" for f1 in f1_scores), seed_std, interval, *test_cells]


def serialize_row(row: GridRow) -> dict[str, Any]:
    """Return all values of `row`, unrounded, for CSV and JSON output."""
    metrics = row.scores.metrics.items()
    difference = row.difference
    return {
        "score": row.score,
        "variant": row.variant,
        "seeds": len(row.conll_by_seed),
        "conll": row.scores.conll,
        "seed_sd": row.seed_std,
        "low": row.interval[0],
        "high": row.interval[1],
        "difference": difference and difference.difference,
        "difference_low": difference and difference.interval[0],
        "difference_high": difference and difference.interval[1],
        "p_value": difference and difference.p_value,
        **{f"{name}_{key}": getattr(score, key) for name, score in metrics for key in ("precision", "recall", "f1")},
    }


def _format_markdown(rows: Sequence[GridRow]) -> str:
    header, *body = format_cells(rows)
    separator = ["---"] * _LABEL_COLUMN_COUNT + ["---:"] * (len(header) - _LABEL_COLUMN_COUNT)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, separator, *body)).replace("_", r"\_")


def _format_csv(rows: Sequence[GridRow]) -> str:
    records = list(map(serialize_row, rows))
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, records[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return buffer.getvalue()


def _format_latex(rows: Sequence[GridRow]) -> str:
    table = format_cells(rows)
    header, *body = (" & ".join(cells).translate(_LATEX_ESCAPES) + r" \\" for cells in table)
    columns = "l" * _LABEL_COLUMN_COUNT + "r" * (len(table[0]) - _LABEL_COLUMN_COUNT)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


TABLE_FORMATTERS: frozendict[str, Callable[[Sequence[GridRow]], str]] = frozendict(
    md=_format_markdown, csv=_format_csv, tex=_format_latex
)
"""The formatter for each file suffix."""
