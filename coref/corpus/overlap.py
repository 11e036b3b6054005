"""Detection of near-duplicates of training documents, which inflate evaluation scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from coref.corpus.document import Document


@dataclass(frozen=True, slots=True)
class NearDuplicate:
    """A document that shares many word n-grams with the training corpus. The fields are keys of `stats --json`."""

    id: str
    training_id: str
    """The training document with the largest overlap."""
    share: float
    """The fraction of the document's n-grams that occur in the training corpus."""

    def __str__(self) -> str:
        return f"{self.id} repeats {self.share:.0%} of its text from the training data, mostly from {self.training_id}"


def find_near_duplicates(
    training: Iterable[Document], candidates: Iterable[Document], min_overlap: float = 0.5, ngram_length: int = 8
) -> list[NearDuplicate]:
    """Return the `candidates` with a fraction of at least `min_overlap` of their word n-grams in `training`.

    The result is sorted by descending overlap. Only the n-grams of `candidates` are kept in memory.
    """
    ngram_counts: list[tuple[str, int]] = []
    postings: defaultdict[int, list[int]] = defaultdict(list)
    for index, document in enumerate(candidates):
        ngrams = _hash_ngrams(document, ngram_length)
        ngram_counts.append((document.id, len(ngrams)))
        for ngram in ngrams:
            postings[ngram].append(index)
    matched_ngrams: set[int] = set()
    nearest: dict[int, tuple[int, str]] = {}
    for document in training:
        shared = [ngram for ngram in _hash_ngrams(document, ngram_length) if ngram in postings] if postings else []
        matched_ngrams.update(shared)
        for index, count in Counter(*postings[ngram] for ngram in shared).items():
            if count > nearest.get(index, (0, ""))[0]:
                nearest[index] = count, document.id
    match_counts = Counter(*postings[ngram] for ngram in matched_ngrams)
    duplicates = [
        NearDuplicate(id, nearest[index][1], match_counts[index] / ngram_count)
        for index, (id, ngram_count) in enumerate(ngram_counts)
        if match_counts[index] and match_counts[index] / ngram_count >= min_overlap
    ]
    return sorted(duplicates, key=lambda duplicate: -duplicate.share)


def _hash_ngrams(document: Document, ngram_length: int) -> set[int]:
    forms = [word.form.casefold() for word in document.words if not word.empty]
    shifted = (forms[start:] for start in range(min(ngram_length, len(forms))))
    return set(map(hash, zip(*shifted, strict=False)))
