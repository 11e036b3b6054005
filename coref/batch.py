"""Batch prediction over files, directories and standard input: the function behind `coref predict`."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

lazy import torch

from coref.inference.inputs import STDIN, ErrorHandler, InputReader, PredictionInput, find_inputs
from coref.inference.language_selection import LanguageSelector
from coref.inference.outputs import OutputWriter, detect_output_format
from coref.inference.result import Result
from coref.resolver import DEFAULT_MODEL, Resolver
from coref.rewrite.edits import Options, validate_options
from xlembed.common.config import make_unknown_name_error
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, check_output, is_stdout
from xlembed.common.progress import Progress, ignore_progress
lazy from coref.inference.predictor import PredictionJob
lazy from coref.models.settings import MentionSource
lazy from coref.text.language import Language

logger = logging.getLogger(__name__)


type OnError = Literal["stop", "skip"]


class AllSkippedError(UserError):
    """Every input was skipped, so no output is written."""


@dataclass(slots=True)
class PredictionSummary:
    """The number of documents resolved, and the number of records or files skipped."""

    documents: int = 0
    skipped: int = 0

    def record_skip(self, error: UserError) -> None:
        """Log and count the `error` of an invalid record or file."""
        logger.warning("Skipped %s", error)
        self.skipped += 1

    def check_not_empty(self) -> None:
        """Raise `AllSkippedError` if inputs were skipped and no document was resolved."""
        if self.skipped and not self.documents:
            raise AllSkippedError("every input was skipped; see the warnings above")

    def log_skipped(self) -> None:
        """Log both counts as a warning if anything was skipped."""
        if self.skipped:
            logger.warning("Resolved %d documents and skipped %d.", self.documents, self.skipped)


@dataclass(frozen=True, slots=True)
class PredictionRequest:
    """The caller's prediction options, before they are resolved against a model. `predict` documents the fields."""

    lang: PathName | None
    check_language: bool
    mentions: MentionSource | None
    parser: str | None
    style: str | None
    heads_only: bool
    on_error: OnError
    threads: int | None

    def __post_init__(self) -> None:
        if self.on_error not in ("stop", "skip"):
            raise make_unknown_name_error("on_error", self.on_error, ("stop", "skip"))

    def find_inputs(
        self,
        paths: Sequence[Path],
        format: str | None,
        encoding: str,
        text_field: str | None,
        output: PathName | None = None,
    ) -> list[PredictionInput]:
        """Expand `paths` as `find_inputs` does, and raise `UserError` if gold mentions are requested for raw text."""
        inputs = find_inputs(paths, format, encoding, text_field, output)
        raw_input = next((file for file in inputs if file.format == "text" or text_field), None)
        if raw_input and self.mentions == "gold":
            raise UserError("raw text has no gold mentions; remove --mentions gold", raw_input.path)
        return inputs


class BatchPredictor:
    """Applies one `request` to any number of inputs, whose languages must support the `rewriting` options, if any.

    The constructor raises `UserError` for options that the model or the requested language does not support.
    """

    def __init__(self, resolver: Resolver, request: PredictionRequest, rewriting: Options | None) -> None:
        self.resolver, self.request, self._rewriting = resolver, request, rewriting
        predictor = resolver.predictor
        lang = request.lang
        if request.parser is not None and not (lang := lang or predictor.default_language):
            raise UserError("--parser applies to one language; pass --lang")
        self.selector = LanguageSelector(predictor, lang, request.check_language)
        self._get_options = cache(
            partial(
                predictor.resolve_options, mentions=request.mentions, style=request.style, heads_only=request.heads_only
            )
        )
        if language := self.selector.fixed_language:
            if request.parser is not None:
                predictor.use_parser(language.code, request.parser)
            self._get_options(language)
            self._check_rewriting_rules(language)
        if request.threads is not None:
            torch.set_num_threads(request.threads)

    def validate_inputs(self, inputs: Sequence[PredictionInput]) -> int | None:
        """Read the regular files among `inputs`, so that an invalid one raises `UserError` before any prediction.

        Returns the document count; None if invalid inputs are to be skipped, or if one is a pipe, which is read once.
        """
        if self.request.on_error == "skip":
            return None
        files = [file for file in inputs if file.is_regular_file]
        document_count = sum(1 for _ in self._read_jobs(files, _raise_error))
        return document_count if len(files) == len(inputs) else None

    def predict_inputs(
        self,
        inputs: Sequence[PredictionInput],
        summary: PredictionSummary,
        progress: Progress,
        document_count: int | None = None,
    ) -> Iterator[Result]:
        """Yield the result for each document of `inputs`, counting it in `summary` and reporting it to `progress`."""
        jobs = self._read_jobs(inputs, summary.record_skip if self.request.on_error == "skip" else _raise_error)
        results = self.resolver.predict_all(jobs, read_ahead=all(file.is_regular_file for file in inputs))
        for result in progress(results, "Resolving", document_count):
            summary.documents += 1
            yield result
        summary.check_not_empty()

    def _read_jobs(self, inputs: Sequence[PredictionInput], handle_error: ErrorHandler) -> Iterator[PredictionJob]:
        corpus_lang = self.request.lang or self.resolver.predictor.default_language
        reader = InputReader(self._select_language, handle_error, str(corpus_lang) if corpus_lang else None)
        for file in inputs:
            for document, language in reader.read_documents(file):
                yield document, self._get_options(language)

    def _select_language(self, text: str, location: PathName) -> Language:
        language = self.selector.select_language(text, location)
        self._check_rewriting_rules(language, location)
        return language

    def _check_rewriting_rules(self, language: Language, location: PathName | None = None) -> None:
        if self._rewriting is not None:
            try:
                validate_options(self._rewriting, language)
            except UserError as error:
                raise UserError(str(error), location) from None


def predict(
    inputs: Sequence[PathName],
    output: PathName | None = None,
    *,
    lang: PathName | None = None,
    check_language: bool = True,
    model: PathName | Resolver = DEFAULT_MODEL,
    mentions: MentionSource | None = None,
    parser: str | None = None,
    style: str | None = None,
    heads_only: bool = False,
    format: str | None = None,
    to: str | None = None,
    encoding: str = "utf-8",
    text_field: str | None = None,
    resolved: Options | None = None,
    on_error: OnError = "stop",
    device: str | None = None,
    threads: int | None = None,
    progress: Progress = ignore_progress,
) -> PredictionSummary:
    """Resolve the documents of `inputs` and stream the results, in order, to `output`.

    Args:
        inputs: Files and directories; `-` is standard input.
        output: The file or directory to write atomically; None or `-` is standard output.
        lang: A language code or a language file; by default, each document's language is detected.
        check_language: Whether a document that is clearly not in `lang`, or in no language of the model, is invalid.
        model: A shipped model's name, a model directory, or a loaded `Resolver`.
        mentions: The mention source; by default, the one that the model was trained with.
        parser: The spaCy pipeline for `mentions="rules"`.
        style: The annotation style to predict; by default, the model's.
        heads_only: Reduce each mention to its head word.
        format: The input format; by default, detected from each file's suffix.
        to: The output format; by default, detected from the suffix of `output`, or else the input format.
        encoding: The text encoding of the inputs.
        text_field: The JSON Lines field that contains a text or a chat's turns.
        resolved: The rewriting options, to output the resolved text.
        on_error: Whether an invalid record or file stops the run or is skipped with a warning.
        device: `cpu`, `cuda`, `cuda:N` or `mps`; by default, selected automatically. Not for a loaded `Resolver`.
        threads: The number of CPU threads, set for the whole process.
        progress: Receives the results as they are produced.

    Returns:
        The number of documents resolved and of inputs skipped.

    Raises:
        UserError: An option or an input is invalid, or every input was skipped.
    """
    request = PredictionRequest(lang, check_language, mentions, parser, style, heads_only, on_error, threads)
    files = request.find_inputs(normalise_paths(inputs), format, encoding, text_field, output)
    input_paths = [file.path for file in files if file.path != STDIN]
    if is_stdout(output):
        output = None
    output_format = to or (get_default_format(files, resolved) if output is None else detect_output_format(output))
    writer = OutputWriter(output_format, resolved)
    if output is not None:
        check_output(output, input_paths)
    batch_predictor = BatchPredictor(_load_resolver(model, device), request, resolved)
    summary = PredictionSummary()
    results = batch_predictor.predict_inputs(files, summary, progress, batch_predictor.validate_inputs(files))
    if output is None:
        writer.stream(results)
    else:
        writer.save(results, output, input_paths)
    summary.log_skipped()
    return summary


def normalise_paths(inputs: Sequence[PathName]) -> list[Path]:
    """Return `inputs`, a sequence of paths or a single path, as a list."""
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))


def get_default_format(inputs: Sequence[PredictionInput], resolved: Options | None) -> str:
    """Return the format of the first of `inputs`, or `text` if `resolved` is set and that format cannot store it."""
    input_format = inputs[0].format if inputs else "text"
    return "text" if resolved and input_format != "jsonl" else input_format


def _load_resolver(model: PathName | Resolver, device: str | None) -> Resolver:
    if not isinstance(model, Resolver):
        return Resolver.load(model, device=device)
    if device is not None:
        raise UserError(f"device={device!r} cannot move a loaded Resolver; pass it to Resolver.load")
    return model


def _raise_error(error: UserError) -> None:
    raise error
