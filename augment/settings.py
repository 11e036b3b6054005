"""The settings of a translation run."""

from dataclasses import dataclass
from typing import Literal

from xlembed.common.errors import UserError


@dataclass(frozen=True)
class Settings:
    """The options of `augment translate`, under the same names. Raises `UserError` for a value out of range."""

    source: str
    target: str
    """`source` and `target` are each a language code, or the path of a language file."""
    translator: str = "apertium"
    method: Literal["auto", "links", "fuzzy"] = "auto"
    vectors: str | None = None
    encoder: str | None = None
    min_confidence: float = 0.0
    spell_out: float = 0.0
    """The fraction of dropped subjects and possessives to write as personal pronouns, where that is grammatical."""

    def __post_init__(self) -> None:
        for name, value in (("min_confidence", self.min_confidence), ("spell_out", self.spell_out)):
            if not 0 <= value <= 1:
                raise UserError(f"{name} must be from 0 to 1, not {value}")
