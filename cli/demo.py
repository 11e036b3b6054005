"""The Python API of `xlcoref demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from coref.corpus.formats import read_corpus
from coref.inference.result import Result
from coref.text.language import load_language
from xlembed.common.files import PathName

from .pipeline.run import run
from .pipeline.runner import StepResult

DEMO_PIPELINE = Path(__file__).parent / "sample" / "demo.toml"


def run_demo(output_directory: PathName | None = None) -> tuple[list[StepResult], Result]:
    """Run the bundled pipeline in `output_directory`, by default a temporary directory.

    Returns the step results and the model's prediction for the sample text. Raises `UserError` if a step fails.
    """
    with TemporaryDirectory(prefix="xlcoref-demo-") as temporary_directory:
        step_results = run(DEMO_PIPELINE, output=output_directory or temporary_directory).outcomes
        (document,) = read_corpus(step_results[-1].step.output)
    return step_results, Result(document, load_language("pt"))
