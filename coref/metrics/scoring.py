"""Scoring predicted coreference against gold."""

import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from coref.corpus.document import Document
from coref.corpus.formats.registry import detect_format, expand_input_paths, read_corpus
from coref.metrics import duplicate_mentions, measures
from coref.metrics.matching import Matching, match_mentions
from coref.metrics.pairing import DocumentMismatchError, pair_documents
from coref.metrics.scores import DocumentCounts, Score, Scores
from coref.metrics.settings import Settings
from coref.metrics.significance import Difference, compare
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, check_output_file, write_atomically
lazy from coref.metrics.error_report import render_error_report
lazy from coref.text.language import Language, load_language

logger = logging.getLogger(__name__)

__all__ = ["Difference", "Score", "Scores", "Settings", "compare", "score", "score_files"]


def score(
    gold: Iterable[Document],
    predicted: Iterable[Document],
    settings: Settings,
    only: Collection[str] | None = None,
    language: Language | None = None,
) -> Scores:
    """Return the `Scores` of `predicted` against the `gold` documents, or those whose ids are in `only`.

    `language` finds the heads of mentions that have neither a head nor a dependency parse. Raises `UserError` if a
    prediction is missing or its words differ in a way that `settings` do not allow.
    """
    pairs = pair_documents(gold, predicted, settings, only)
    return _build_scores(_match_documents(pairs, settings, language), settings)


def score_files(
    gold: PathName,
    predicted: PathName,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    only: Collection[str] | None = None,
    errors: PathName | None = None,
    **changes: Any,
) -> Scores:
    """Return the `Scores` of the corpus file or directory `predicted` against `gold`.

    The settings are the official ones for the gold format, with `changes` applied to the fields of `Settings`. `format`
    and `encoding` apply to both corpora; `language` and `only` are as in `score`. If `errors` is set, an HTML error
    report is written there. Raises `UserError` if a corpus is invalid, the documents do not correspond, or the gold has
    no mentions.
    """
    if "text" in (detect_format(gold, format), detect_format(predicted, format)):
        raise UserError("raw text has no labels to score; give two corpus files")
    if errors is not None:
        check_output_file(errors, expand_input_paths([gold, predicted]))
    gold_documents = _require_mentions(read_corpus(gold, format, encoding, language, labels="gold"), gold)
    predictions = read_corpus(predicted, format, encoding, language, labels="predicted")
    first_document = next(gold_documents)
    settings = replace(_get_official_settings(detect_format(gold, format), first_document), **changes)
    rules = load_language(language) if language else None
    pairs = pair_documents(chain([first_document], gold_documents), predictions, settings, only)
    matchings = _match_documents(pairs, settings, rules)
    try:
        if errors is None:
            return _build_scores(matchings, settings)
        all_matchings = list(matchings)
    except DocumentMismatchError as error:
        raise UserError(str(error), predicted) from None
    scores = _build_scores(all_matchings, settings)
    with write_atomically(errors) as temporary_path, temporary_path.open("w", encoding="utf-8") as file:
        file.writelines(render_error_report(all_matchings, scores, rules))
    return scores


def _require_mentions(documents: Iterable[Document], path: PathName) -> Iterator[Document]:
    """Yield `documents`, then raise `UserError` naming `path` if none of them had a mention."""
    has_mentions = False
    for document in documents:
        has_mentions = has_mentions or any(entity.mentions for entity in document.entities)
        yield document
    if not has_mentions:
        raise UserError("the gold corpus has no mentions; pass the annotated corpus first, then the prediction", path)


def _match_documents(
    pairs: Iterable[tuple[Document, Document]], settings: Settings, language: Language | None
) -> Iterator[Matching]:
    has_missing_heads = False
    for pair in pairs:
        has_missing_heads = has_missing_heads or (
            settings.match == "head" and language is None and any(map(_lacks_heads, pair))
        )
        yield match_mentions(*pair, settings, language)
    if has_missing_heads:
        logger.warning("some mentions have no head or parse, so their first word is the head; --lang finds heads")


def _lacks_heads(document: Document) -> bool:
    return any(
        mention.head is None and mention.end - mention.start > 1 and document.words[mention.start].head == "_"
        for _, mention in document.iter_mentions()
    )


def _build_scores(matchings: Iterable[Matching], settings: Settings) -> Scores:
    return Scores(
        settings,
        tuple(DocumentCounts(matching.gold_document.id, _count_measures(matching, settings)) for matching in matchings),
    )


def _get_official_settings(format: str, gold: Document) -> Settings:
    """Return the settings for `format` or, if it has no reference scorer, for the annotation style of `gold`."""
    return Settings.official(format if format in ("conll", "conllu") else gold.style)


def _count_measures(matching: Matching, settings: Settings) -> dict[str, measures.MetricCounts]:
    clusterings = matching.build_clusterings()
    measure_by_name = dict(measures.MEASURES)
    if settings.reference == "conll" and duplicate_mentions.has_duplicates(clusterings):
        measure_by_name |= duplicate_mentions.MEASURES
    if settings.twinless == "cai-strube":
        measure_by_name |= {
            name: measures.apply_cai_strube(measure_by_name[name]) for name in ("bcub", "ceafe", "ceafm")
        }
    counts = {name: measure(clusterings) for name, measure in measure_by_name.items()}
    return counts | {"mentions": matching.count_detected_mentions()}
