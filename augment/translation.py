"""Translation of a corpus file, and export of its sentences for an external translator."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from augment.counts import Counts
from augment.dictionary import record_dictionary
from augment.engine import Engine, TranslatedDocument
from augment.projection.source import build_source_sentence
from augment.settings import Settings
from augment.translators.precomputed import PrecomputedTranslations, check_line_order
from coref.corpus.document import Document
from coref.corpus.formats.registry import detect_format, list_corpus_files, read_corpus, write_corpus
from coref.text.detection import MAX_CORPUS_TEXTS, check_corpus_language
from coref.text.language import load_language
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, check_output, is_stdout, write_atomically
from xlembed.common.progress import Progress, ignore_progress
lazy from augment.report import record_report

MAX_FAILURE_RATE = 0.1
"""The maximum fraction of untranslated sentences, enforced once there are `MIN_FAILURE_COUNT` of them."""
MIN_FAILURE_COUNT = 10


def translate_corpus(
    corpus: PathName,
    output: PathName,
    settings: Settings,
    *,
    translations: PathName | None = None,
    report: PathName | None = None,
    dictionary_output: PathName | None = None,
    format: str | None = None,
    output_format: str | None = None,
    encoding: str = "utf-8",
    progress: Progress = ignore_progress,
) -> Counts:
    """Translate `corpus` with `settings`, project its mentions, write it to `output` and return the counts.

    `translations` is a file with one line per sentence, which replaces the translator. `report` is the path of an
    HTML page to write, and `dictionary_output` that of a dictionary of the linked words. `format` and `output_format`
    override the file suffixes, `encoding` applies to the inputs, and `progress` wraps the documents. An `output` of
    `-` is standard output. Raises `UserError` for invalid input, or if too many sentences fail.
    """
    inputs = [*list_corpus_files(corpus, format), *filter(None, [translations]), *list_settings_files(settings)]
    for path in inputs:
        if Path(path).is_fifo():
            raise UserError("the input is a pipe, and must be read twice; save it to a file", path)
    output_format = detect_format(output, output_format or ("conllu" if is_stdout(output) else None))
    check_output(output, inputs)
    if sum(map(is_stdout, (output, report, dictionary_output))) > 1:
        raise UserError("only one output can be standard output (-); name a file for the others")
    if dictionary_output and settings.method == "fuzzy":
        raise UserError("--dictionary-output needs word links, and --method fuzzy uses none; remove one of them")

    def read_documents() -> Iterator[Document]:
        return read_corpus(corpus, format, encoding, settings.source)

    source_code = load_language(settings.source).code
    counts = Counts()
    with ExitStack() as stack:
        # An unavailable translator is reported before the corpus is read.
        engine = None if translations else stack.enter_context(Engine(settings))
        report_path = stack.enter_context(write_atomically(report, [*inputs, output])) if report else None
        if dictionary_output:
            protected_paths = [*inputs, output, *filter(None, [report])]
            dictionary_output = stack.enter_context(write_atomically(dictionary_output, protected_paths))
        size = validate_corpus(read_documents(), source_code, corpus, translations, encoding)
        if engine is None:
            assert translations is not None
            engine = stack.enter_context(
                Engine(settings, PrecomputedTranslations(translations, size.sentences, encoding))
            )
        results = engine.translate(progress(read_documents(), "translating", size.documents))
        results = record_counts(results, counts, translations or corpus)
        if report_path:
            results = record_report(results, counts, engine.direction, report_path)
        if dictionary_output:
            results = record_dictionary(results, Path(dictionary_output))
        write_translated(results, output, output_format, inputs)
    return counts


def validate_corpus(
    documents: Iterable[Document],
    language_code: str,
    path: PathName,
    translations: PathName | None = None,
    encoding: str = "utf-8",
) -> Counts:
    """Read all the `documents` of the corpus `path`, and return the counts of its documents and sentences.

    Raises `UserError` if they are invalid or clearly not in `language_code`, or if the lines of the file
    `translations`, in `encoding`, are not in their order.
    """
    counts = Counts()

    def iter_sentence_texts() -> Iterator[str]:
        for document in documents:
            counts.documents += 1
            counts.sentences += len(document.sentences)
            for sentence in document.sentences:
                yield " ".join([word.form for word in document.words[sentence.start : sentence.end] if not word.empty])

    texts = iter_sentence_texts()
    sample = list(islice(texts, MAX_CORPUS_TEXTS))
    check_corpus_language(sample, language_code, path)
    if translations:
        check_line_order(translations, chain(sample, texts), encoding)
    deque(texts, maxlen=0)
    return counts


def list_settings_files(settings: Settings) -> list[Path]:
    """Return the paths of the vectors and language files that `settings` names."""
    names = (settings.vectors, settings.source, settings.target)
    return [Path(name) for name in names if name and Path(name).exists()]


def write_translated(
    results: Iterable[TranslatedDocument], output: PathName, format: str | None, inputs: Iterable[PathName]
) -> None:
    """Write the non-empty documents of `results` to `output` in `format`. Raises `UserError` if it is in `inputs`."""
    write_corpus((result.document for result in results if result.document.words), output, format, inputs)


def export_sentences(
    corpus: PathName, output: PathName, language: str, *, format: str | None = None, encoding: str = "utf-8"
) -> int:
    """Write each detokenized sentence of `corpus` on one line of `output`, and return the sentence count.

    `language`, `format` and `encoding` describe `corpus`. Raises `UserError` if it is invalid or in another language.
    """
    source_language, sentence_count = load_language(language), 0
    documents = read_corpus(corpus, format, encoding, language)
    sample: list[str] = []
    with (
        write_atomically(output, list_corpus_files(corpus, format)) as temporary_path,
        temporary_path.open("w", encoding="utf-8") as file,
    ):
        for document in documents:
            sentence_count += len(document.sentences)
            texts = [build_source_sentence(document, sentence, source_language).text for sentence in document.sentences]
            file.writelines(" ".join(text.split()) + "\n" for text in texts)
            sample += texts[: MAX_CORPUS_TEXTS - len(sample)]
        check_corpus_language(sample, source_language.code, corpus)
    return sentence_count


def record_counts(
    results: Iterable[TranslatedDocument], counts: Counts, error_path: PathName
) -> Iterator[TranslatedDocument]:
    """Yield `results`, adding each to `counts`. Raises `UserError` naming `error_path` if too many sentences fail."""
    for result in results:
        counts.add_document(result.sentences)
        if counts.untranslated >= MIN_FAILURE_COUNT and counts.untranslated > MAX_FAILURE_RATE * counts.sentences:
            raise _make_failure_rate_error(counts, error_path)
        yield result
    if 2 * counts.untranslated > counts.sentences:
        raise _make_failure_rate_error(counts, error_path)


def _make_failure_rate_error(counts: Counts, path: PathName) -> UserError:
    return UserError(
        f"{counts.untranslated:,} of the first {counts.sentences:,} sentences have no translation; check the "
        "translator and run again to resume from the cache",
        path,
    )
