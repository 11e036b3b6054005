"""Grid expansion: the pipeline once per variant and seed, with identically defined steps shared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from coref.training.config import Table, merge_tables
from xlembed.common.config import make_unknown_name_error
from xlembed.common.errors import UserError

from .file import Grid, PipelineFile, validate_name, validate_step_tables
from .stages import STAGES
from .steps import Planner, Step


@dataclass(frozen=True)
class GridCell:
    """One score of one variant."""

    score: str
    variant: str
    steps: list[Step]
    """The score step of each seed."""


def expand_grid(file: PipelineFile, grid: Grid) -> list[GridCell]:
    """Return the cells of `grid` over the steps of `file`, ordered by score and then by variant.

    Raises `UserError` for an unknown, missing or duplicate score, variant or seed, and for an invalid step.
    """
    for name, change in grid.changes.items():
        validate_name(name, file.path)
        validate_step_tables(change, file.path)
    scores = grid.scores or tuple(file.steps.get("score", ()))
    variants = grid.variants or tuple(grid.changes)
    for key, values in (("scores", scores), ("variants", variants), ("seeds", grid.seeds)):
        if not values or len(set(values)) < len(values):
            raise UserError(f"a grid needs one or more {key}, without duplicates", file.path)
    for name in set(scores) - set(file.steps.get("score", ())):
        raise make_unknown_name_error("score step", name, file.steps.get("score", ()), file.path)
    shared_steps: dict[str, Step] = {}
    cell_steps = defaultdict(list)
    for variant in variants:
        tables = _apply_changes(file, grid, variant.split("+"))
        for seed in grid.seeds:
            planner = Planner(file, _apply_seed(tables, seed), shared_steps)
            for score in scores:
                cell_steps[score, variant].append(planner.get_step(score))
    return [GridCell(score, variant, cell_steps[score, variant]) for score in scores for variant in variants]


def _apply_changes(file: PipelineFile, grid: Grid, change_names: Sequence[str]) -> Table:
    """Return the step tables of `file` with the changes `change_names` merged over them in order."""
    for name in change_names:
        if name not in grid.changes:
            raise make_unknown_name_error("change", name, grid.changes, file.path)
        for stage, tables in grid.changes[name].items():
            for step_name in tables.keys() - file.steps.get(stage, {}).keys():
                raise make_unknown_name_error(f"{stage} step", step_name, file.steps.get(stage, ()), file.path)
    return merge_tables(file.steps, *(grid.changes[name] for name in change_names))


def _apply_seed(tables: Table, seed: int) -> Table:
    """Return `tables` with `seed` set on every step that trains a model."""
    seeds = {stage: {name: {"seed": seed} for name in tables[stage]} for stage in tables if STAGES[stage].trains_model}
    return merge_tables(tables, seeds)
