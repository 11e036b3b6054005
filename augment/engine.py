"""Streaming, batched translation and projection of documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice, pairwise
from pathlib import Path
from threading import Event
from typing import Self

from augment.projection.assembly import assemble_document
from augment.projection.names import restore_person_names
from augment.projection.projector import METHODS, AlignedSentence, Projector
from augment.projection.rules import get_projection_rules
from augment.projection.source import SourceSentence, build_source_sentences
from augment.projection.target import TargetSentence
from augment.settings import Settings
from augment.translators.base import Direction, Translation, Translator
from augment.translators.cache import CACHE_FILE_NAME, TranslationCache
from augment.translators.precomputed import PrecomputedTranslations
from augment.translators.registry import open_translator
from coref.corpus.document import Document
from coref.text.detection import check_corpus_language
from coref.text.language import load_language
from xlembed.common.config import make_unknown_name_error
from xlembed.common.errors import UserError
from xlembed.common.files import compute_sha256, get_cache_directory
lazy from augment.word_alignment import WordAligner
lazy from coref.encoders.transformer import Transformer
lazy from xlembed.alignment import load

BATCH_WORDS = 10_000
FAILED_TRANSLATION = Translation("")


@dataclass(frozen=True)
class TranslatedDocument:
    """A document's translation, and its sentences with the placement or drop reason of each source mention."""

    document: Document
    sentences: Sequence[TargetSentence]


@dataclass
class _Batch:
    documents: list[Document] = field(default_factory=list)
    sources: list[SourceSentence] = field(default_factory=list)
    aligned_sentences: list[AlignedSentence] = field(default_factory=list)
    search_queries: list[str] = field(default_factory=list)
    """The mentions to translate separately for the fuzzy search."""


def resolve_direction(source: str, target: str, vectors: str | None = None) -> Direction:
    """Load `source` and `target`, each a language code or file, and the directory of aligned `vectors`.

    Raises `UserError` if the languages are the same or invalid, or if the vectors are for other languages.
    """
    source_language, target_language = load_language(source), load_language(target)
    source_code, target_code = source_language.code, target_language.code
    if source_code == target_code:
        raise UserError(f"--from and --to are both {source_code}; pass two different languages")
    get_projection_rules(source_language)  # validates the table
    region = "" if Path(target).suffix == ".toml" else target.replace("_", "-").partition("-")[2]
    alignment = load(vectors) if vectors else None
    if alignment and set(alignment.languages) != {source_code, target_code}:
        languages = " and ".join(alignment.languages)
        raise UserError(f"--vectors aligns {languages}; pass vectors for {source_code} and {target_code}", vectors)
    default_region = get_projection_rules(target_language).region
    return Direction(source_language, target_language, region.upper() or default_region, alignment, bool(region))


class Engine:
    """A translator, its cache and a projector for `settings`, reusable for any number of corpora until `close`.

    With precomputed `translations`, `settings.translator` is not used. Raises `UserError` for invalid settings or an
    unavailable translator. After a translator error, every later call raises that error again.
    """

    def __init__(self, settings: Settings, translations: PrecomputedTranslations | None = None) -> None:
        if settings.method not in METHODS:
            raise make_unknown_name_error("method", settings.method, METHODS)
        self.direction = resolve_direction(settings.source, settings.target, settings.vectors)
        language = self.direction.target
        if settings.spell_out and not get_projection_rules(language).third_person:
            raise UserError(f"--spell-out needs pronouns; add projection.third_person to a file for {language.code}")
        self._settings, self._precomputed = settings, translations
        self._translator: Translator | None = None
        if translations is None:
            self._translator = open_translator(settings.translator, self.direction)
        if settings.encoder:
            _ = self._aligner  # reports an invalid encoder name before any translation
        self._projector = Projector(
            language,
            METHODS[settings.method],
            lambda pairs: self._aligner.build_alignments(pairs),
            settings.min_confidence,
            settings.spell_out,
        )
        self._executor = ThreadPoolExecutor(1)
        self._stop_event = Event()
        self._has_checked_language = False
        self._translator_error: UserError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait until the translations in progress are cached, then stop the translator."""
        self._stop_event.set()
        self._executor.shutdown(cancel_futures=True)
        if self._translator:
            self._translator.close()

    def list_versions(self) -> list[str]:
        """Return the versions of the translator and of the word aligner's encoder, where they are used."""
        versions = [self._translator.version] if self._translator else []
        if encoder := self._settings.encoder:
            versions.append(Transformer(encoder).revision or compute_sha256(encoder))
        return versions

    def translate(self, documents: Iterable[Document]) -> Iterator[TranslatedDocument]:
        """Yield the translation of each of `documents`.

        The translator works on one batch while the previous batch is projected. Raises `UserError` if the translator
        or its cache fails, or if the translations are not in the target language.
        """
        translated = self._prefetch(self._translate_sentences, self._iter_batches(documents))
        linked = (self._project_linked_mentions(batch, translations) for batch, translations in translated)
        for batch, query_translations in self._prefetch(
            lambda batch: self._translate_texts(batch.search_queries), linked
        ):
            remaining_sentences = iter(batch.aligned_sentences)
            for document in batch.documents:
                sentences = list(islice(remaining_sentences, len(document.sentences)))
                self._projector.project_remaining_mentions(document.id, sentences, query_translations)
                targets = [sentence.target for sentence in sentences]
                yield TranslatedDocument(assemble_document(document, targets), targets)

    @cached_property
    def _aligner(self) -> WordAligner:
        return WordAligner(self.direction, self._settings.encoder)

    def _iter_batches(self, documents: Iterable[Document]) -> Iterator[_Batch]:
        batch, word_count = _Batch(), 0
        for document in documents:
            batch.documents.append(document)
            batch.sources += build_source_sentences(document, self.direction.source)
            word_count += len(document.words)
            if word_count >= BATCH_WORDS:
                yield batch
                batch, word_count = _Batch(), 0
        if batch.documents:
            yield batch

    def _prefetch[T](self, function: Callable[[_Batch], T], batches: Iterable[_Batch]) -> Iterator[tuple[_Batch, T]]:
        """Yield each of `batches` with the result of `function`, which runs one batch ahead on the executor."""
        pending = []
        for batch in batches:
            pending.append((batch, self._executor.submit(function, batch)))
            if len(pending) > 1:
                previous_batch, future = pending.pop(0)
                yield previous_batch, future.result()
        for last_batch, future in pending:
            yield last_batch, future.result()

    def _translate_sentences(self, batch: _Batch) -> list[Translation]:
        texts = [source.text for source in batch.sources]
        if self._precomputed:
            translations, origin = self._precomputed.read_next(texts), self._precomputed.path
        else:
            by_text, origin = self._translate_texts(texts), f"--translator {self._settings.translator}"
            translations = [by_text.get(text, FAILED_TRANSLATION) for text in texts]
        if not self._has_checked_language:  # a model or a file, unlike a translator with links, may be in any language
            unlinked = (translation.text for translation in translations if not translation.links)
            check_corpus_language(unlinked, self.direction.target.code, origin)
            self._has_checked_language = True
        return translations

    def _translate_texts(self, texts: Sequence[str]) -> dict[str, Translation]:
        """Translate `texts` through the cache. Without a translator, each text is returned unchanged."""
        if self._translator is None:
            return {text: Translation(text) for text in texts}
        key = (
            self._settings.translator,
            self._translator.version,
            self.direction.source.code,
            self.direction.target.code,
        )
        if self._translator_error is None:
            try:
                cache = TranslationCache(get_cache_directory() / CACHE_FILE_NAME, key)
                return cache.translate(texts, self._translator, self._stop_event)
            except UserError as error:  # queued batches fail at once, without retries of their own
                self._translator_error = error
        raise self._translator_error

    def _project_linked_mentions(self, batch: _Batch, translations: Sequence[Translation]) -> _Batch:
        boundaries = accumulate((len(document.sentences) for document in batch.documents), initial=0)
        translations = [
            *restore_person_names(batch.sources[start:end], translations[start:end])
            for start, end in pairwise(boundaries)
        ]
        batch.aligned_sentences = self._projector.project_linked_mentions(batch.sources, translations)
        for sentence in batch.aligned_sentences:
            batch.search_queries += self._projector.list_search_queries(sentence.target).values()
        return batch
