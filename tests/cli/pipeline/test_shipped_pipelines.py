from pathlib import Path

import pytest
from xlcoref.pipeline.file import PipelineFile
from xlcoref.pipeline.grid import expand_grid
from xlcoref.pipeline.steps import plan_steps, sort_steps, validate_outputs

from coref.training.config import load_config

PIPELINE_PATHS = sorted(
    path for path in (Path(__file__).parents[3] / "pipelines").rglob("*.toml") if path.parent.name != "settings"
)


@pytest.mark.parametrize("path", PIPELINE_PATHS, ids=lambda path: path.name)
def test_shipped_pipeline_has_valid_keys_steps_and_inputs(path, data, monkeypatch):
    monkeypatch.setenv("XLCOREF_DATA", str(data))
    file = PipelineFile.read(path)
    if file.grid and file.grid.variants:
        steps = sort_steps(*cell.steps for cell in expand_grid(file, file.grid))
    else:
        steps = plan_steps(file)
    validate_outputs(steps, file)
    assert steps
    for options in (step.options for step in steps if step.stage.trains_model):
        load_config(
            options["preset"], options["config"], {"model": options["model"]}, {}
        )  # raises on an invalid setting
