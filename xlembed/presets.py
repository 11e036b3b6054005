"""Alignment settings and named presets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from xlembed.common.config import make_unknown_name_error, parse_config
from xlembed.common.errors import UserError

MAX_WORDS = 200_000


@dataclass(frozen=True)
class Settings:
    """The hyperparameters of an alignment."""

    start: Literal["dictionary", "identical", "unsupervised"] = "dictionary"
    """The source of the seed pairs. `dictionary` defaults to the bundled dictionary, or else to identical words."""
    mapping: Literal["whitened", "orthogonal"] = "whitened"
    normalise: bool = True
    abtt: int = 0
    """The number of principal components that All-but-the-Top removes from each language first; 0 disables it."""
    spelling: float = 0.2
    """The weight of string similarity in a translation's score. Above 0, identical words are also seed pairs."""
    hubness: float = 0.5
    """The weight of the CSLS hubness penalty: 1 is standard CSLS and 0 is cosine. Whitening leaves few hubs."""
    rarity: float = 0.012
    """The penalty per unit of a translation's log frequency rank."""
    refinements: int = 1
    refinement_words: int = 4_000
    """The number of most frequent words that a refinement may pair."""
    neighbours: int = 10
    """The k of CSLS."""
    exact: bool = False
    """Whether to use exact search at every vocabulary size."""
    max_words: int = MAX_WORDS
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            minimum = 1 if name in ("refinement_words", "neighbours", "max_words") else 0
            if not isinstance(value, str) and not minimum <= value < float("inf"):
                raise UserError(f"{name} must be {minimum} or more, not {value}")


_PLAIN_CSLS = Settings(spelling=0.0, hubness=1.0, rarity=0.0)
PRESETS: Mapping[str, Settings] = frozendict(
    default=Settings(),
    muse=replace(_PLAIN_CSLS, mapping="orthogonal", normalise=False, refinements=5, refinement_words=10_000),
    unsupervised=replace(_PLAIN_CSLS, start="unsupervised", refinements=3, refinement_words=20_000),
)


def build_settings(preset: str, changes: Mapping[str, Any]) -> Settings:
    """Return the `Settings` of `preset` with `changes` applied. Raises `UserError` for an invalid name or value."""
    if preset not in PRESETS:
        raise make_unknown_name_error("preset", preset, PRESETS)
    return parse_config(Settings, {**asdict(PRESETS[preset]), **changes})
