"""The schema of a language file. A word list is one string of space-separated, lower-case words."""

import re
from dataclasses import dataclass, field, fields
from typing import Any

from xlembed.common.errors import UserError

NEVER = "(?!)"
"""The pattern that matches nothing."""
NO_SUFFIX = "(?!)$"
"""The pattern that matches nothing, as the default of a field that `has_suffix` reads."""


def has_suffix(word: str, pattern: str) -> bool:
    """Return whether the regular expression `pattern` matches at the end of `word`."""
    return re.search(f"(?:{pattern})$", word) is not None


@dataclass(frozen=True)
class PatternTable:
    """A table whose regular expressions are validated on construction.

    A field holds one if its default is `NEVER` or `NO_SUFFIX`, or if its metadata has `embedded_pattern`.
    """

    def __post_init__(self) -> None:
        for table_field in fields(self):
            value = getattr(self, table_field.name)
            try:
                if table_field.default == NEVER:
                    re.compile(value)
                elif table_field.default == NO_SUFFIX or "embedded_pattern" in table_field.metadata:
                    re.compile(value)
                    has_suffix("", value)  # rejects global flags, which are invalid inside a group
            except (re.PatternError, OverflowError, RecursionError) as error:
                raise UserError(f"{table_field.name} must be a regular expression ({error}); correct it") from None


@dataclass(frozen=True)
class WordClasses:
    """The closed word classes. A word that is listed in several belongs to the first."""

    determiner: str = ""
    """Definite articles."""
    indefinite: str = ""
    demonstrative: str = ""
    possessive: str = ""
    pronoun: str = ""
    reflexive: str = ""
    relative: str = ""
    preposition: str = ""
    conjunction: str = ""
    auxiliary: str = ""
    adverb: str = ""
    number: str = ""


@dataclass(frozen=True)
class AmbiguityRule(PatternTable):
    """Patterns for the adjacent words beside which `word` is not split. A missing word is the empty string."""

    word: str
    whole_after: str = NEVER
    whole_before: str = NEVER


@dataclass(frozen=True)
class CliticRules(PatternTable):
    """Enclitics: pronouns that are written at the end of a verb."""

    forms: str = ""
    hyphen: bool = False
    """Whether they follow a hyphen (`disse-lhe`) instead of the verb itself (`darle`)."""
    host: str = NEVER
    """Without a hyphen: matches the valid splits, written as `dár+se+lo`."""
    not_verbs: str = NEVER
    """Matches words that only resemble a verb with clitics."""
    fused: dict[str, str] = field(default_factory=dict)
    """Maps a written form to its clitics: `lho` to `lhe o`. A key such as `'n` follows the verb with no hyphen."""
    apostrophe_ending: str = NO_SUFFIX
    """The verb endings after which joining prefers a `fused` key that starts with an apostrophe (`veure's`)."""
    future_endings: str = ""
    """The endings that may follow a clitic inside a verb (mesoclisis: `dar-lhe-ei`)."""
    future_stem_ending: str = ""
    """The consonant that ends the stem before them, restored where it was clipped (`fá-lo-ia` gives `faria`)."""
    future_verb: str = NEVER
    """Matches the verbs that joining puts a clitic inside. Its first group is the stem."""
    clipped_future_verb: str = NEVER
    """Replaces `future_verb` before a `clipping` clitic, which shows that the verb is no imperfect (`queria`)."""
    clipping: str = ""
    """The clitics before which a verb loses its last consonant (`levá-lo`)."""
    clipped_endings: dict[str, str] = field(default_factory=dict)
    """Maps a clipped verb ending to the full one. A key that starts with `^` is a whole verb."""
    nasal_ending: str = NO_SUFFIX
    """The verb endings after which the first clitic takes its form from `nasal_forms` (`fizeram-no`)."""
    nasal_forms: dict[str, str] = field(default_factory=dict)
    accented_vowels: dict[str, str] = field(default_factory=dict)
    """Maps a vowel to its accented form. Splitting removes these accents from the verb (`dárselo`)."""
    keeps_accent: str = NO_SUFFIX
    """The verb endings whose accent splitting keeps (`oírla`)."""
    accent_before_one: str = NEVER
    """Matches the vowel of a verb that joining accents before one clitic (`diciéndole`)."""
    accent_before_several: str = NEVER
    """The same before two or more clitics (`dárselo`)."""
    article_like: str = ""
    """Clitics that are also articles, besides the `determiner` class (`lo bueno`)."""
    after_article: str = ""
    """Function words that may follow an article (`lo que`, `la de`), so that joining leaves it detached."""


@dataclass(frozen=True)
class AgreementRules(PatternTable):
    """Gender, number and person. The word lists override the suffix patterns."""

    masculine: str = ""
    feminine: str = ""
    either_gender: str = ""
    singular: str = ""
    plural: str = ""
    either_number: str = ""
    first_person: str = ""
    second_person: str = ""
    masculine_ending: str = NO_SUFFIX
    feminine_ending: str = NO_SUFFIX
    either_gender_ending: str = NO_SUFFIX
    plural_ending: str = NO_SUFFIX


@dataclass(frozen=True)
class Rules(PatternTable):
    """A whole language file."""

    titles: str = ""
    """Abbreviations that never end a sentence, without their full stop."""
    abbreviations: str = ""
    """Abbreviations that may end a sentence, without their full stop."""
    elisions: str = ""
    """Words that end in an apostrophe and are split from the next word (`l'home`), without the apostrophe."""
    elision_before: str = field(default=r"\w", metadata={"embedded_pattern": True})
    """Matches what may follow that apostrophe. With `$`, a corpus word such as `l'` stays one word."""
    inflection_ending: str = field(default="e?s|e", metadata={"embedded_pattern": True})
    """The suffix removed from a lower-case, unaccented word to match its inflected forms with each other.

    Stored models depend on the default.
    """
    keeps_hyphen: str = NEVER
    """Matches `left-right`, the lower-case letters around a line-end hyphen, if the hyphen belongs to the word."""
    spellings: dict[str, str] = field(default_factory=dict)
    """Maps a corpus word to its standard spelling."""
    contractions: dict[str, str] = field(default_factory=dict)
    optional_contractions: dict[str, str] = field(default_factory=dict)
    """Split like `contractions`, but never produced by joining."""
    ambiguous: tuple[AmbiguityRule, ...] = ()
    prenominal: str = ""
    """Adjectives that usually precede their noun."""
    coordinators: str = ""
    classes: WordClasses = WordClasses()
    clitics: CliticRules = field(default_factory=CliticRules)
    agreement: AgreementRules = field(default_factory=AgreementRules)
    projection: dict[str, Any] = field(default_factory=dict)
    """Read by `augment`."""
    rewriting: dict[str, Any] = field(default_factory=dict)
    """Read by `coref.rewrite`."""
