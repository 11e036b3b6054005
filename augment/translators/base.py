"""The translator protocol, and its argument and result types."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

lazy from coref.text.language import Language
lazy from xlembed.alignment import Alignment

logger = logging.getLogger(__name__)

type CharacterLink = Sequence[int]
"""Four character offsets: the start and end of a source span, then those of its translation."""


@dataclass(frozen=True, slots=True)
class Translation:
    """A translated text, which is empty if the translator failed on it."""

    text: str
    links: Sequence[CharacterLink] = ()
    """Empty if the translator provides no word alignment."""


@dataclass(frozen=True)
class Direction:
    """The source and target languages, and their aligned vectors if the user passed any."""

    source: Language
    target: Language
    region: str = ""
    """The target's regional variety in upper case, such as `BR`."""
    vectors: Alignment | None = None
    is_region_explicit: bool = False
    """False if `region` is the default of the target's language file."""


def warn_about_region(direction: Direction, translator_name: str) -> None:
    """Log that `translator_name` cannot select the region of `direction`, if the user requested one."""
    if direction.is_region_explicit:
        code = direction.target.code
        logger.warning(
            "%s has no variant for %s-%s; translating into %s", translator_name, code, direction.region, code
        )


class Translator(Protocol):
    """Translates texts in one direction."""

    @property
    def version(self) -> str:
        """Part of the cache key. It changes whenever the same text could get a different translation."""

    def translate(self, texts: Sequence[str]) -> Iterator[dict[str, Translation]]:
        """Yield the translations of the distinct `texts` in batches, each as soon as it can be cached."""

    def close(self) -> None:
        """Release child processes, models and connections."""
