"""The Python API of `xlcoref bootstrap`."""

import codecs
import hashlib
import logging
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from augment.settings import Settings
from coref.batch import normalise_paths
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, check_writable_directory, is_stdout

from ..pipeline.file import PipelineFile
from ..pipeline.records import RecordStore
from ..pipeline.runner import Runner, StepResult
from ..pipeline.steps import StepError, plan_steps
from .estimate import StepEstimate, estimate_steps, format_estimates
from .inputs import BootstrapOptions, validate_corpus, validate_text
from .recipe import load_recipes
from .report import render_report
from .template import generate_pipeline

log = logging.getLogger(__name__)

_PIPELINE_RECORD, _REPORT_RECORD = "bootstrap.pipeline", "bootstrap.report"


@dataclass(frozen=True)
class BootstrapResult:
    """The files and the steps of a bootstrap run. After a dry run, only `pipeline` has been written."""

    pipeline: Path
    model: Path
    report: Path
    estimates: list[StepEstimate]
    steps: list[StepResult]


def bootstrap(
    corpus: PathName,
    source: str,
    target: PathName,
    output: PathName,
    *,
    text: Sequence[PathName] = (),
    vectors: tuple[PathName, PathName] | None = None,
    translator: str = Settings.translator,
    dictionary: PathName | None = None,
    encoder: str | None = None,
    device: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    text_field: str | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> BootstrapResult:
    """Train a model for the language `target` from the labelled `corpus` in `source`, by annotation projection.

    Writes `pipeline.toml` to the directory `output`, logs its steps with a time estimate, runs those that are out of
    date, and writes `report.html`. A `pipeline.toml` from the same arguments is used as it is, edits included.

    Args:
        corpus: The labelled corpus, a file or a directory.
        source: The language of `corpus`, as a code or the path of a language file.
        target: The language of the model, likewise.
        output: The directory for the pipeline and all its outputs.
        text: Files or directories of raw text in `target`, for distillation and the report's samples.
        vectors: The word vector files of `source` and `target`, to align and use.
        translator: A translator of `augment translate`.
        dictionary: Seed pairs for aligning `vectors`; by default, the translator's word links.
        encoder: A Hugging Face encoder to fine-tune in place of the recipe's.
        device: The device for training and prediction.
        format: The format of `corpus`, if its suffix does not identify it.
        encoding: The encoding of `corpus` and `text`.
        text_field: The JSON Lines field of `text` to read.
        dry_run: Validate the inputs, write `pipeline.toml` and estimate the time, but run no step.
        force: Replace outputs that were edited or that the pipeline did not write.

    Raises:
        UserError: An argument or an input is invalid, an output cannot be replaced, or a step failed.
    """
    options = BootstrapOptions(
        Path(corpus).absolute(),
        _resolve_language(source),
        _resolve_language(target),
        tuple(path.absolute() for path in normalise_paths(text)),
        tuple(Path(path).absolute() for path in vectors or ()),
        translator,
        Path(dictionary).absolute() if dictionary else None,
        str(Path(encoder).absolute()) if encoder and Path(encoder).is_dir() else encoder,
        device,
        format,
        codecs.lookup(encoding).name,
        text_field,
    )
    _validate_options(options, output)
    corpus_size = validate_corpus(options)
    validate_text(options)
    recipes = load_recipes()
    recipe = recipes.select_recipe(has_vectors=bool(vectors), has_encoder=bool(encoder))
    content = generate_pipeline(options, corpus_size, recipe, recipes.word_aligner).encode()

    store = RecordStore(Path(output).resolve(), force)
    pipeline_path, report_path = (store.output_directory / name for name in ("pipeline.toml", "report.html"))
    store.check_replaceable([report_path])
    _write_pipeline(store, pipeline_path, content)

    file = PipelineFile.read(pipeline_path, store.output_directory)
    if file.grid:
        raise UserError("bootstrap runs no [grid]; use `xlcoref run` for this file", pipeline_path)
    runner = Runner(file, plan_steps(file), force)
    step_results = runner.check_steps()
    word_counts = {options.corpus: corpus_size.word_count}
    estimates = estimate_steps(step_results, recipe.words_per_second, recipes.speeds, word_counts)
    model = next((step.output for step in reversed(runner.steps) if step.stage.trains_model), None)
    if model is None:
        raise UserError("the pipeline has no train step; add one, or delete the file to regenerate it", pipeline_path)
    if not dry_run:
        log.info("%s\n", format_estimates(estimates))
        step_results = runner.run_steps()
        store.write_outputs(_REPORT_RECORD, {report_path: render_report(options, step_results, model).encode()})
    return BootstrapResult(pipeline_path, model, report_path, estimates, step_results)


def _resolve_language(language: PathName) -> str:
    """Return the code `language` unchanged, or the absolute path of a language file."""
    return str(Path(language).absolute() if Path(language).suffix.lower() == ".toml" else language)


def _validate_options(options: BootstrapOptions, output_directory: PathName) -> None:
    if is_stdout(output_directory):
        raise UserError("--output is a directory and cannot be standard output (-); pass a directory")
    check_writable_directory(output_directory)
    if options.dictionary and not options.vectors:
        raise UserError("--dictionary seeds the alignment of --vectors; add --vectors SRC TGT, or omit it")
    if options.translator == "lexicon" and not options.vectors:
        raise UserError("the lexicon translator needs word vectors; add --vectors SRC TGT")
    for path in (options.corpus, *options.text):
        if Path(output_directory).resolve().is_relative_to(path.resolve()):
            raise UserError(f"--output is inside the input {path}; choose a directory outside it", output_directory)


def _write_pipeline(store: RecordStore, path: Path, content: bytes) -> None:
    """Validate `content` and write it to `path`, unless that file was generated as `content` and so keeps its edits."""
    if path.exists() and store.read_record(_PIPELINE_RECORD).get("written") == [hashlib.sha256(content).hexdigest()]:
        return
    if not store.force and not store.is_replaceable(path):
        raise UserError(
            "this file was edited, or was not generated from these arguments; repeat the original command, run it "
            "with `xlcoref run`, or pass --force to regenerate it",
            path,
        )
    file = PipelineFile.from_table(tomllib.loads(content.decode()), path)
    try:
        Runner(file, plan_steps(file), store.force).check_steps()
    except StepError as error:  # its message names a file and a step that the user has not seen
        raise UserError(str(error.__cause__)) from None
    store.write_outputs(_PIPELINE_RECORD, {path: content})
