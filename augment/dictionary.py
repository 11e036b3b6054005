"""A bilingual dictionary from the word links of a run, as a seed for `xlembed align`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from augment.engine import TranslatedDocument


def record_dictionary(results: Iterable[TranslatedDocument], path: Path) -> Iterator[TranslatedDocument]:
    """Yield `results`, then write each source word and its most frequent translation to `path`, tab-separated.

    Only one-to-one links between alphabetic words count. Words are lower-cased, and the most frequent come first.
    """
    translations: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        for target in result.sentences:
            link_counts = Counter(target.source_indices)
            for word, source_index in zip(target.words, target.source_indices, strict=True):
                if source_index is not None and link_counts[source_index] == 1:
                    source_word = target.source.words[source_index]
                    if source_word.isalpha() and word.isalpha():
                        translations[source_word.lower()][word.lower()] += 1
        yield result
    with path.open("w", encoding="utf-8") as file:
        for source_word, counts in sorted(translations.items(), key=lambda item: -item[1].total()):
            file.write(f"{source_word}\t{counts.most_common(1)[0][0]}\n")
