"""The table of translators, by the name that `--translator` takes."""

from collections.abc import Callable

from augment.translators.base import Direction, Translator
from xlembed.common.config import make_unknown_name_error
lazy from augment.translators.apertium import Apertium
lazy from augment.translators.google import Google
lazy from augment.translators.huggingface import HuggingFace
lazy from augment.translators.lexicon import Lexicon

TRANSLATORS: frozendict[str, Callable[[Direction, str], Translator]] = frozendict(
    {
        "apertium": lambda direction, _: Apertium(direction),
        "lexicon": lambda direction, _: Lexicon(direction),
        "google": lambda direction, _: Google(direction),
        "hf:NAME": lambda direction, name: HuggingFace(direction, name),
    }
)


def open_translator(name: str, direction: Direction) -> Translator:
    """Return the translator `name` for `direction`, not yet started. Raises `UserError` if it is unavailable."""
    prefix, _, argument = name.partition(":")
    key = f"{prefix}:NAME" if argument else prefix
    if key not in TRANSLATORS:
        raise make_unknown_name_error("translator", name, TRANSLATORS)
    return TRANSLATORS[key](direction, argument)
