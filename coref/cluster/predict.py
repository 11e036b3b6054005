"""`coref predict` on a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from coref.batch import (
    AllSkippedError,
    BatchPredictor,
    OnError,
    PredictionRequest,
    PredictionSummary,
    get_default_format,
    normalise_paths,
)
from coref.cluster.client import distribute_tasks
from coref.cluster.job import FileStatistics
from coref.cluster.output_records import build_task
from coref.cluster.worker import compute_cached_sha256
from coref.inference.inputs import PredictionInput
from coref.inference.language_selection import is_language_file
from coref.inference.outputs import OUTPUT_SUFFIXES, OutputWriter
from coref.resolver import DEFAULT_MODEL, Resolver
from coref.rewrite.edits import Options
from xlembed.common.files import PathName, compute_sha256
from xlembed.common.progress import Progress, ignore_progress
lazy from coref.models.serialization import get_model_directory
lazy from coref.models.settings import MentionSource


def predict_files(
    inputs: Sequence[PathName],
    folder: PathName,
    scheduler: str,
    *,
    lang: PathName | None = None,
    check_language: bool = True,
    model: PathName = DEFAULT_MODEL,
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
    """Resolve each file of `inputs` into a file in the directory `folder`, on the Dask cluster at `scheduler`.

    The keyword parameters and the errors are those of `coref.batch.predict`. Outputs that an earlier run completed are
    kept, and are included in the returned counts.
    """
    request = PredictionRequest(lang, check_language, mentions, parser, style, heads_only, on_error, threads)
    roots, output_directory = normalise_paths(inputs), Path(folder)
    files = [(root, file) for root in roots for file in request.find_inputs([root], format, encoding, text_field)]
    writer = OutputWriter(to or get_default_format([file for _, file in files], resolved), resolved)
    suffixes = OUTPUT_SUFFIXES[writer.format]
    statistics = distribute_tasks(
        _PredictionJob(model, device, request, writer),
        [build_task(file, file.path, root, output_directory, suffixes) for root, file in files],
        output_directory,
        [*roots, *filter(Path.is_dir, [Path(model)])],
        scheduler,
        progress,
        file_suffixes=[*format_suffixes for format_suffixes in OUTPUT_SUFFIXES.values()],
    )
    summary = PredictionSummary(
        sum(counts["documents"] for counts in statistics), sum(counts["skipped"] for counts in statistics)
    )
    summary.check_not_empty()
    summary.log_skipped()
    return summary


@dataclass(frozen=True)
class _PredictionJob:
    model: PathName
    device: str | None
    request: PredictionRequest
    writer: OutputWriter

    @contextmanager
    def open(self) -> Iterator[_PredictionProcessor]:
        hashes = [compute_sha256(get_model_directory(self.model))]
        resolver = Resolver.load(self.model, device=self.device)
        batch_predictor, predictor = BatchPredictor(resolver, self.request, self.writer.rewriting), resolver.predictor
        metadata = predictor.metadata
        if metadata.encoder and Path(metadata.encoder).is_absolute():  # a version 1 model names a directory
            hashes.append(compute_sha256(metadata.encoder))
        if self.request.lang and is_language_file(self.request.lang):
            hashes.append(compute_cached_sha256(self.request.lang))
        if (self.request.mentions or metadata.mentions) == "rules":
            language = batch_predictor.selector.fixed_language
            for code in [language.code] if language else predictor.languages:
                hashes.append(compute_cached_sha256(predictor.get_parser(code).pipeline.path))
        yield _PredictionProcessor(batch_predictor, self.writer, hashes)


@dataclass(frozen=True)
class _PredictionProcessor:
    batch_predictor: BatchPredictor
    writer: OutputWriter
    model_hashes: list[str]

    def get_identity(self, item: PredictionInput) -> object:
        language = self.batch_predictor.selector.fixed_language
        code = language.code if language else None
        request = replace(self.batch_predictor.request, lang=code, on_error="stop", threads=None)
        input_settings = item.format, item.document_id, item.encoding, item.text_field
        return self.model_hashes, asdict(request), asdict(self.writer), input_settings

    def validate_input(self, item: PredictionInput) -> None:
        self.batch_predictor.validate_inputs([item])

    def write_output(self, item: PredictionInput, output_path: Path, progress: Progress) -> FileStatistics:
        summary = PredictionSummary()
        try:
            self.writer.save(self.batch_predictor.predict_inputs([item], summary, progress), output_path, [item.path])
        except AllSkippedError:
            output_path.unlink(missing_ok=True)  # an earlier run's output must not be recorded as this run's
        return asdict(summary)

    def is_complete(self, statistics: FileStatistics) -> bool:
        return self.batch_predictor.request.on_error == "skip" or not statistics["skipped"]
