"""Sentence and mention statistics of a translation run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

lazy from augment.projection.target import TargetSentence


@dataclass
class Counts:
    """Each mention is counted once: in `placed` under its method, or in `dropped` under its reason."""

    documents: int = 0
    sentences: int = 0
    untranslated: int = 0
    placed: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    rewritten: Counter[str] = field(default_factory=Counter)
    """The placed mentions whose words were edited, by type of edit."""

    @property
    def kept(self) -> int:
        return self.placed.total()

    @property
    def mentions(self) -> int:
        return self.kept + self.dropped.total()

    def add_document(self, targets: Sequence[TargetSentence]) -> None:
        """Count the document whose projected sentences are `targets`."""
        self.documents += 1
        for target in targets:
            self.sentences += 1
            self.untranslated += bool(target.source.words) and not target.tokens
            for mention in target.source.mentions:
                if mention in target.drop_reasons:
                    self.dropped[target.drop_reasons[mention]] += 1
                    continue
                self.placed[target.placements[mention].method] += 1
                if mention in target.rewrites:
                    self.rewritten[target.rewrites[mention]] += 1

    def iter_rows(self) -> Iterator[tuple[object, ...]]:
        """Yield the counts as table rows: a name, a count and, for a total, its percentage of the mentions."""
        yield "sentences", self.sentences
        if self.untranslated:
            yield "  not translated", self.untranslated
        yield "mentions", self.mentions
        for title, counter in (("kept", self.placed), ("dropped", self.dropped), ("rewritten", self.rewritten)):
            yield title, counter.total(), f"{counter.total() / max(self.mentions, 1):.2%}"
            yield from ((f"  {name}", count) for name, count in counter.most_common())

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return {
            "documents": self.documents,
            "sentences": self.sentences,
            "untranslated": self.untranslated,
            "mentions": self.mentions,
            "kept": self.kept,
            "placed": dict(self.placed.most_common()),
            "dropped": dict(self.dropped.most_common()),
            "rewritten": dict(self.rewritten.most_common()),
        }
