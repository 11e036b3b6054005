"""The `[projection]` table of a language file, and the coarse word categories that projection compares."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal, get_args

from coref.text.language import DETERMINERS, PRONOUNS, WORD_CACHE_SIZE, Language, normalise_case
from coref.text.rules import NO_SUFFIX, PatternTable
from xlembed.common.config import parse_config

type Category = Literal["content", "pronoun", "preposition", "conjunction", "punctuation"]
"""`pronoun` includes determiners, since one form is often both (`la`, `o`)."""
CATEGORIES: tuple[Category, ...] = get_args(Category.__value__)


@dataclass(frozen=True)
class ProjectionRules(PatternTable):
    """The rules for editing a translation into one language. docs/projection.md documents each key."""

    region: str = ""
    subjects: str = ""
    after_subject: str = ""
    third_person: dict[str, str] = field(default_factory=dict)
    feminine: dict[str, str] = field(default_factory=dict)
    objects: dict[str, str] = field(default_factory=dict)
    indirect_objects: dict[str, str] = field(default_factory=dict)
    clipped_before: str = NO_SUFFIX
    possessives: dict[str, str] = field(default_factory=dict)
    before_article: str = ""
    of: str = ""
    fixed_possessions: str = ""
    epicene: str = ""


@cache
def get_projection_rules(language: Language) -> ProjectionRules:
    """Return the `[projection]` table of `language`. Raises `UserError` for an invalid key or value."""
    return parse_config(ProjectionRules, language.projection, f"{language.code}.toml")


@lru_cache(WORD_CACHE_SIZE)
def get_categories(word: str, language: Language) -> frozenset[Category]:
    """Return the possible categories of `word` in `language`: Portuguese `a` is an article or a preposition."""
    word_class = language.get_word_class(word)
    if word_class in DETERMINERS or word_class in PRONOUNS:
        is_preposition = normalise_case(word) in language.rules.classes.preposition.split()
        return frozenset({"pronoun", "preposition"} if is_preposition else {"pronoun"})
    match word_class:
        case "preposition" | "conjunction" | "punctuation":
            return frozenset({word_class})
    return frozenset({"content"})


def has_word_classes(language: Language) -> bool:
    """Whether `language` lists its function words. If not, as with no language file, every word is `content`."""
    return bool(language.rules.classes.pronoun)


def is_unsplittable_clitic(word: str, source_language: Language, target_language: Language) -> bool:
    """Whether `word` is a clitic of `source_language` and `target_language` has no rules to split one off its verb."""
    return not target_language.clitics and normalise_case(word) in source_language.clitics
