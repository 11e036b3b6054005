"""A grid's results: each variant's scores, with a significance test against the first variant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import stdev

from coref.metrics.scores import Scores
from coref.metrics.scoring import score_files
from coref.metrics.significance import Difference, apply_holm_correction, compare, is_comparable, pool_scores

from ..score import build_scoring_options
from .grid import GridCell
from .steps import Step


@dataclass(frozen=True)
class GridRow:
    """The results of one score step for one variant."""

    score: str
    variant: str
    scores: Scores
    """Computed from each document's counts, summed over the seeds."""
    conll_by_seed: list[float]
    interval: tuple[float, float]
    difference: Difference | None = None
    """The difference from the first variant, with its p-value corrected for the number of variants."""

    @property
    def seed_std(self) -> float | None:
        """The standard deviation of CoNLL F1 across seeds; None for a single seed."""
        return stdev(self.conll_by_seed) if len(self.conll_by_seed) > 1 else None


def compute_rows(cells: Sequence[GridCell]) -> list[GridRow]:
    """Return one row for each of `cells`, whose steps must have run."""
    rows = []
    for _, score_cells in groupby(cells, key=lambda cell: cell.score):
        baseline, *others = map(_compute_row, score_cells)
        differences = {
            index: compare(row.scores, baseline.scores)
            for index, row in enumerate(others)
            if is_comparable(row.scores, baseline.scores)
        }
        p_values = apply_holm_correction([difference.p_value for difference in differences.values()])
        for index, p_value in zip(differences, p_values, strict=True):
            others[index] = replace(others[index], difference=replace(differences[index], p_value=p_value))
        rows += [baseline, *others]
    return rows


def _compute_row(cell: GridCell) -> GridRow:
    seed_scores = list(map(_compute_scores, cell.steps))
    pooled = pool_scores(seed_scores)
    return GridRow(cell.score, cell.variant, pooled, [scores.conll for scores in seed_scores], pooled.interval())


def _compute_scores(step: Step) -> Scores:
    options = step.options
    return score_files(options["gold"], options["predicted"], **build_scoring_options(**options))
