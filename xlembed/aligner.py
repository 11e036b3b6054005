"""The alignment pipeline: read, seed, fit, refine and rank."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

from xlembed.alignment import AlignedLanguage, Alignment
from xlembed.common.errors import UserError
from xlembed.common.files import PathName
from xlembed.common.progress import Progress, ignore_progress
from xlembed.csls import rank_translations
from xlembed.dictionary import Dictionary, DictionarySource, read_dictionary
from xlembed.evaluation import score_translations
from xlembed.inputs import read_inputs, resolve_languages
from xlembed.presets import Settings, build_settings
from xlembed.refinement import apply_transform, refine_mapping
from xlembed.search.neighbours import NeighbourSearch
from xlembed.search.worker import WorkerProcess
from xlembed.seeds import build_seed_pairs, load_bundled_dictionary, merge_pairs
from xlembed.self_learning import bootstrap_pairs
from xlembed.vectors import Rows, Vectors

logger = logging.getLogger(__name__)

_MIN_SEED_RECALL = 0.25


def align(
    source: PathName | Vectors,
    target: PathName | Vectors,
    *,
    languages: tuple[str | None, str | None] = (None, None),
    dictionary: DictionarySource | None = None,
    evaluation: DictionarySource | None = None,
    corpus_words: Mapping[str, Collection[str]] = frozendict(),
    preset: str = "default",
    encoding: str = "utf-8",
    progress: Progress = ignore_progress,
    **changes: Any,
) -> Alignment:
    """Map the vectors or vector files `source` and `target` into a shared space, and return the `Alignment`.

    A code missing from `languages` is inferred from the file name. `dictionary` supplies the seed pairs. `evaluation`
    is a test dictionary, which is scored into `record["metrics"]` and does not affect the mapping. `corpus_words` maps
    a language code to words that are kept beyond `max_words`. `changes` override fields of the `Settings` of `preset`.
    `encoding` applies to all files.

    Raises `UserError` for invalid files or settings, or if self-learning does not converge.
    """
    settings = build_settings(preset, changes)
    codes = resolve_languages(source, target, languages, corpus_words)
    if dictionary is not None and settings.start != "dictionary":
        raise UserError(f"--start {settings.start} uses no dictionary; omit --dictionary, or use --start dictionary")
    user_dictionary = None if dictionary is None else read_dictionary(dictionary, codes, encoding)
    test_dictionary = None if evaluation is None else read_dictionary(evaluation, codes, encoding)
    seed_dictionary = user_dictionary or (load_bundled_dictionary(*codes) if settings.start == "dictionary" else None)
    with WorkerProcess() as worker:
        extra_words = [corpus_words.get(code, ()) for code in codes]
        inputs = read_inputs((source, target), extra_words, settings, encoding, worker)
        vectors = [vector_input.vectors for vector_input in inputs]
        input_records = [vector_input.record for vector_input in inputs]
        del inputs  # so that each unmapped matrix is freed as soon as it is mapped
        for checked_dictionary in filter(None, (user_dictionary, test_dictionary)):
            checked_dictionary.check_coverage(*vectors)
        search = NeighbourSearch(worker, settings.exact, progress)
        pairs = _build_initial_pairs(vectors[0], vectors[1], seed_dictionary, settings, progress)
        for index, transform in enumerate(refine_mapping(vectors[0], vectors[1], pairs, settings, search)):
            vectors[index] = apply_transform(vectors[index], transform)
        rankings = rank_translations(vectors[0], vectors[1], search, settings)
    first, second = (AlignedLanguage(codes[index], vectors[index], *rankings[index]) for index in (0, 1))
    _warn_if_seed_recall_is_low(first, pairs)
    record = {
        "preset": preset,
        "settings": asdict(settings),
        "inputs": {
            "source": input_records[0],
            "target": input_records[1],
            "dictionary": seed_dictionary and seed_dictionary.build_record(),
        },
        "metrics": asdict(score_translations(first, second, test_dictionary)) if test_dictionary else {},
    }
    return Alignment(first, second, record)


def _build_initial_pairs(
    source: Vectors, target: Vectors, dictionary: Dictionary | None, settings: Settings, progress: Progress
) -> Rows:
    pairs = build_seed_pairs(source, target, dictionary, settings)
    if len(pairs) < min(source.dimension, len(source), len(target)):  # too few to determine the mapping
        pairs = merge_pairs(pairs, bootstrap_pairs(source.matrix, target.matrix, pairs, settings.seed, progress))
    return pairs


def _warn_if_seed_recall_is_low(source: AlignedLanguage, pairs: Rows) -> None:
    recall = (source.translations[pairs[:, 0]] == pairs[:, 1:]).any(axis=1).mean()
    if recall < _MIN_SEED_RECALL:
        logger.warning(
            f"the alignment reproduces only {recall:.0%} of its seed pairs, so it is probably wrong; check the "
            "dictionary and the vector files, or try --preset unsupervised"
        )
