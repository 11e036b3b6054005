"""A grid's plot: for each variant, CoNLL F1 with its confidence interval, and each seed's score."""

from collections.abc import Sequence
from io import BytesIO
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .comparison import GridRow


def render_plot(rows: Sequence[GridRow]) -> bytes:
    """Return a PNG image of `rows`, with one panel per score step."""
    panels = [list(panel_rows) for _, panel_rows in groupby(rows, key=lambda row: row.score)]
    figure = Figure(figsize=(7.5, 0.5 + 0.8 * len(panels) + 0.4 * len(rows)), layout="constrained")
    for axes, panel_rows in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
        _draw_panel(axes, panel_rows)
    figure.supxlabel("CoNLL F1, its 95% interval over documents, and a cross for each seed", fontsize="medium")
    figure.savefig(buffer := BytesIO(), format="png", dpi=150)
    return buffer.getvalue()


def _draw_panel(axes: Axes, rows: Sequence[GridRow]) -> None:
    axes.axvline(rows[0].scores.conll, color="0.7", linestyle="--", linewidth=1)
    for index, row in enumerate(rows):
        axes.plot(row.interval, [index, index], color="#0072b2")
        axes.plot(row.scores.conll, index, "o", color="#0072b2")
        axes.plot(row.conll_by_seed, [index + 0.25] * len(row.conll_by_seed), "x", color="#d55e00", markersize=4)
    axes.set_yticks(range(len(rows)), [row.variant for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_title(rows[0].score, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
