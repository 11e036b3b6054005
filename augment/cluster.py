"""`augment translate` on a Dask cluster."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from augment.counts import Counts
from augment.engine import Engine
from augment.settings import Settings
from augment.translation import list_settings_files, record_counts, validate_corpus, write_translated
from coref.cluster.client import distribute_tasks
from coref.cluster.job import FileStatistics
from coref.cluster.output_records import build_task
from coref.cluster.worker import compute_cached_sha256
from coref.corpus.document import Document
from coref.corpus.formats.registry import FORMATS, detect_format, list_corpus_files, read_corpus
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, compute_sha256
from xlembed.common.progress import Progress, ignore_progress


def translate_files(
    corpus: PathName,
    folder: PathName,
    settings: Settings,
    scheduler: str,
    *,
    format: str | None = None,
    output_format: str | None = None,
    encoding: str = "utf-8",
    progress: Progress = ignore_progress,
) -> Counts:
    """Translate each file of `corpus` into the directory `folder`, on the Dask cluster at the address `scheduler`.

    `output_format` defaults to CoNLL-U; the other parameters are those of `translate_corpus`. Returns the total
    counts, including those of files that an earlier run finished. Raises `UserError` for invalid input.
    """
    corpus, output_directory = Path(corpus), Path(folder)
    if not corpus.exists():
        raise UserError("no such file or directory; check the path", corpus)
    job = _TranslationJob(settings, format, detect_format(output_directory, output_format or "conllu"), encoding)
    tasks = [
        build_task(path, path, corpus, output_directory, FORMATS[job.output_format].suffixes)
        for path in list_corpus_files(corpus, format)
    ]
    inputs = [corpus, *list_settings_files(settings)]
    suffixes = [*corpus_format.suffixes for corpus_format in FORMATS.values()]
    return _sum_counts(distribute_tasks(job, tasks, output_directory, inputs, scheduler, progress, suffixes))


@dataclass(frozen=True)
class _TranslationJob:
    settings: Settings
    format: str | None
    output_format: str
    encoding: str

    @contextmanager
    def open(self) -> Iterator[_FileTranslator]:
        language_paths = map(Path, (self.settings.source, self.settings.target))
        versions = [compute_cached_sha256(path) for path in language_paths if path.is_file()]
        with Engine(self.settings) as engine:
            versions += map(compute_sha256, filter(None, [self.settings.vectors]))
            yield _FileTranslator(self, engine, versions + engine.list_versions())


@dataclass(frozen=True)
class _FileTranslator:
    job: _TranslationJob
    engine: Engine
    versions: list[str]

    def get_identity(self, item: Path) -> object:
        return self.versions, asdict(self.job)

    def validate_input(self, item: Path) -> None:
        validate_corpus(self._read_documents(item), self.engine.direction.source.code, item)

    def write_output(self, item: Path, output: Path, progress: Progress) -> FileStatistics:
        counts = Counts()
        results = self.engine.translate(progress(self._read_documents(item), "translating"))
        write_translated(record_counts(results, counts, item), output, self.job.output_format, [item])
        return vars(counts)

    def is_complete(self, statistics: FileStatistics) -> bool:
        """A file with an untranslated sentence is unfinished, so that a rerun retries it."""
        return not statistics["untranslated"]

    def _read_documents(self, path: Path) -> Iterator[Document]:
        return read_corpus(path, self.job.format, self.job.encoding, self.job.settings.source)


def _sum_counts(file_statistics: Iterable[FileStatistics]) -> Counts:
    totals = vars(Counts())
    for statistics in file_statistics:
        for name, count in statistics.items():
            totals[name] += Counter(count) if isinstance(count, dict) else count
    return Counts(**totals)
