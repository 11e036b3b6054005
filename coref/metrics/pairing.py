"""Pairing gold and predicted documents, and checking that they contain the same text."""

import logging
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from itertools import zip_longest

from coref.corpus.document import Document
from coref.corpus.editing import convert_row_nodes_to_words, remove_empty_nodes
from coref.corpus.limits import truncate_repr
from coref.corpus.zeros import find_sentence
from coref.metrics.retokenising import TextMismatchError, project_onto_tokens
from coref.metrics.settings import Settings
from xlembed.common.errors import UserError
from xlembed.common.files import normalise_unicode

logger = logging.getLogger(__name__)


class DocumentMismatchError(UserError):
    """The predicted documents do not correspond to the gold documents."""


def pair_documents(
    gold: Iterable[Document], predicted: Iterable[Document], settings: Settings, only: Collection[str] | None = None
) -> Iterator[tuple[Document, Document]]:
    """Yield each `gold` document, or each one whose id is in `only`, with its counterpart in `predicted`.

    The two have the same overt words, as `settings` define it. Raises `DocumentMismatchError` if a prediction is
    missing or has different words, and `UserError` if an id in `only` is unknown.
    """
    predictions = _PredictionBuffer(predicted)
    selected_ids = None if only is None else set(map(normalise_unicode, only))
    ids = []
    for document in gold:
        ids.append(normalise_unicode(document.id))
        if selected_ids is None or ids[-1] in selected_ids:
            yield _make_comparable(document, predictions.pop_match(document), settings)
        elif not document.has_explicit_id:
            predictions.pop_match(document)  # documents without ids are paired in order
    for missing_id in sorted(set(selected_ids or ()).difference(ids)):
        close_ids = get_close_matches(missing_id, ids, n=1, cutoff=0)
        raise UserError(
            f"the gold has no document {missing_id!r}"
            + "".join(f"; the nearest is {close_id!r}" for close_id in close_ids)
        )
    if only is None and (extra_ids := predictions.list_remaining_ids()):
        logger.warning(
            "%d predicted documents are not in the gold and are not scored: %s, …", len(extra_ids), extra_ids[0]
        )


class _PredictionBuffer:
    """Reads predicted documents on demand, buffering only those that are out of the gold order."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.unread = iter(documents)
        self.buffered: defaultdict[str, deque[Document]] = defaultdict(deque)

    def pop_match(self, gold: Document) -> Document:
        gold_id = normalise_unicode(gold.id)
        if self.buffered.get(gold_id):
            return self.buffered[gold_id].popleft()
        for document in self.unread:
            predicted_id = normalise_unicode(document.id)
            if predicted_id == gold_id or not (document.has_explicit_id and gold.has_explicit_id):
                return document
            self.buffered[predicted_id].append(document)
        raise DocumentMismatchError(
            f"the document {gold.id!r} is missing; predict it, or choose documents with --document"
        )

    def list_remaining_ids(self) -> list[str]:
        return [document.id for document in (*[*queue for queue in self.buffered.values()], *self.unread)]


def _make_comparable(gold: Document, predicted: Document, settings: Settings) -> tuple[Document, Document]:
    if settings.align == "characters":
        try:
            predicted = project_onto_tokens(gold, predicted)
        except TextMismatchError as error:
            raise DocumentMismatchError(f"{error}; predict from the gold document's text") from None
    if settings.reference == "corefud":
        _check_words(gold, predicted, _list_overt_indices(gold), _list_overt_indices(predicted))
        return gold, predicted
    gold_rows, predicted_rows = convert_row_nodes_to_words(gold), convert_row_nodes_to_words(predicted)
    if len(_list_overt_indices(gold_rows)) == len(_list_overt_indices(predicted_rows)):
        return _keep_overt_words(gold_rows), _keep_overt_words(predicted_rows)
    gold_count, predicted_count = len(_list_overt_indices(gold)), len(_list_overt_indices(predicted))
    if gold_count != predicted_count:
        raise DocumentMismatchError(
            f"the document {gold.id!r} has {predicted_count:,} words, and {gold_count:,} in the gold; "
            "predict from the gold's words, or use --align characters"
        )
    return gold, predicted  # only SemEval-2010's dropped-subject rows differ, so they are matched as zeros


def _list_overt_indices(document: Document) -> list[int]:
    return [index for index, word in enumerate(document.words) if not word.empty]


def _keep_overt_words(document: Document) -> Document:
    return remove_empty_nodes(document) if any(word.empty for word in document.words) else document


def _check_words(gold: Document, predicted: Document, gold_indices: list[int], predicted_indices: list[int]) -> None:
    for gold_index, predicted_index in zip_longest(gold_indices, predicted_indices):
        expected = None if gold_index is None else gold.words[gold_index].form
        actual = None if predicted_index is None else predicted.words[predicted_index].form
        if expected == actual or (expected and actual and normalise_unicode(expected) == normalise_unicode(actual)):
            continue
        sentence_id = find_sentence(gold, gold_index).id if gold_index is not None and gold.sentences else None
        location = f"the sentence {sentence_id!r}" if sentence_id else f"the document {gold.id!r}"
        expected, actual = ("no more words" if form is None else truncate_repr(form) for form in (expected, actual))
        raise DocumentMismatchError(
            f"in {location}, the gold has {expected} where the prediction has {actual}; predict from the gold's "
            "words, or use --align characters"
        )
