"""Language codes, language files, and the rule-based analysis of words and mentions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, Self

lazy from iso639 import Lang, is_language

from coref.text.rules import Rules, has_suffix
from xlembed.common.config import parse_config, read_toml
from xlembed.common.files import PathName, normalise_unicode
from xlembed.common.language_codes import parse_language_code as parse_language_code

type Gender = Literal["m", "f"]
type Number = Literal["s", "p"]
type Person = Literal[1, 2, 3]
type MentionType = Literal["pronoun", "proper", "nominal", "list"]

WORD_CLASSES = (
    "word",
    "name",
    "number",
    "punctuation",
    "determiner",
    "indefinite",
    "demonstrative",
    "possessive",
    "pronoun",
    "reflexive",
    "relative",
    "preposition",
    "conjunction",
    "auxiliary",
    "adverb",
)
MENTION_TYPES: tuple[MentionType, ...] = ("pronoun", "proper", "nominal", "list")
OPEN_CLASSES = frozenset({"word", "name"})
DETERMINERS = frozenset({"determiner", "indefinite", "demonstrative", "possessive"})
PRONOUNS = frozenset({"pronoun", "reflexive", "relative"})
WORD_CACHE_SIZE = 1 << 17
"""The capacity of each per-word cache, in word types."""

_LANGUAGE_DIRECTORY = Path(__file__).parent / "languages"
_VERSION_1_FILES = frozendict(pt="pt.toml", es="es.toml", ca="ca.v1.toml", gl="gl.v1.toml")


@dataclass(frozen=True)
class _StoredLanguage:
    """The schema of `Language.to_table`."""

    code: str
    is_custom: bool
    rules: Rules


class Language:
    """The `rules` of the language `code`, indexed for lookup. `is_custom` is true if a user's file gave them."""

    def __init__(self, code: str, rules: Rules, is_custom: bool = False) -> None:
        self.code = code
        self.rules = rules
        self.is_custom = is_custom
        self.projection = rules.projection
        self.titles = frozenset(rules.titles.split())
        self.clitics = frozenset(rules.clitics.forms.split())
        self.clipping = frozenset(rules.clitics.clipping.split())
        self.coordinators = frozenset(rules.coordinators.split())
        self.ambiguous = {rule.word: rule for rule in rules.ambiguous}
        self.contractions = {
            form: tuple(words.split()) for form, words in (rules.contractions | rules.optional_contractions).items()
        }
        self.contracted = {self.contractions[form]: form for form in rules.contractions}
        self._prenominal = frozenset(rules.prenominal.split())
        self._classes = _invert_word_lists(asdict(rules.classes))
        self.function_words = frozenset(self._classes.keys() | self.contractions.keys())
        agreement = rules.agreement
        self._genders: dict[str, Gender | None] = _invert_word_lists(
            {"m": agreement.masculine, "f": agreement.feminine, None: agreement.either_gender}
        )
        self._numbers: dict[str, Number | None] = _invert_word_lists(
            {"s": agreement.singular, "p": agreement.plural, None: agreement.either_number}
        )
        self._persons: dict[str, Person] = _invert_word_lists({1: agreement.first_person, 2: agreement.second_person})
        self.get_word_class = lru_cache(WORD_CACHE_SIZE)(self._classify_word)
        self.get_gender = lru_cache(WORD_CACHE_SIZE)(self._infer_gender)
        self.get_number = lru_cache(WORD_CACHE_SIZE)(self._infer_number)

    def __reduce__(self) -> tuple[type[Language], tuple[str, Rules, bool]]:
        return Language, (self.code, self.rules, self.is_custom)

    def to_table(self) -> dict[str, Any]:
        """Return the code, `is_custom` and every rule, defaults included, as a JSON-compatible table."""
        table = asdict(_StoredLanguage(self.code, self.is_custom, self.rules))
        table["rules"]["ambiguous"] = list(table["rules"]["ambiguous"])
        return table

    @classmethod
    def from_table(cls, table: Mapping[str, Any], path: PathName | None = None) -> Self:
        """Rebuild a language from the result of `to_table`. Raises `UserError`, naming `path`, if it is invalid."""
        stored = parse_config(_StoredLanguage, table, path)
        return cls(stored.code, stored.rules, stored.is_custom)

    def _classify_word(self, word: str) -> str:
        """Return the element of `WORD_CLASSES` that the spelling of `word` indicates."""
        key = normalise_case(word)
        if key in self._classes:
            return self._classes[key]
        if key in self.contractions:
            return self._classes.get(self.contractions[key][0], "preposition")
        first_character = next((character for character in word if character.isalnum()), None)
        if first_character is None:
            return "punctuation"
        if first_character.isnumeric():
            return "number"
        return "name" if first_character.isupper() else "word"

    def find_head_index(self, words: Sequence[str]) -> int:
        """Return the index of the head of the noun phrase `words`: its first noun or pronoun, else a modifier."""
        modifier_index = None
        for index, word in enumerate(words):
            word_class = self.get_word_class(word)
            if (
                word_class in DETERMINERS
                or word_class == "number"
                or (word_class == "word" and word in self._prenominal)
            ):
                modifier_index = index
            elif word_class in OPEN_CLASSES or word_class in ("pronoun", "reflexive"):
                return index
            elif word_class == "relative":
                return index if modifier_index is None or index == len(words) - 1 else modifier_index
            elif modifier_index is not None and (word_class == "preposition" or word in (",", "(")):
                return modifier_index
            elif modifier_index is not None and word_class == "auxiliary":  # a homograph noun: `o ser humano`
                return index
        return modifier_index or 0

    def get_mention_type(self, words: Sequence[str]) -> MentionType:
        """Return the type of the mention `words`. A zero mention, which has no words, is a pronoun."""
        if not words:
            return "pronoun"
        head_index = self.find_head_index(words)
        if self._is_coordination(words[head_index:]):
            return "list"
        word_class = self.get_word_class(words[head_index])
        if word_class in PRONOUNS or (word_class in DETERMINERS and head_index == len(words) - 1):
            return "pronoun"
        return "proper" if word_class == "name" else "nominal"

    def _is_coordination(self, words: Sequence[str]) -> bool:
        """Return whether a coordinator joins the head, `words[0]`, to another phrase."""
        for index, word in enumerate(words[:-1]):
            if index and word in self.coordinators:
                return index == 1 or self.get_word_class(words[index + 1]) != "word" or "," in words[:index]
            if self.get_word_class(word) in ("preposition", "relative") or word == "(":
                break
        return False

    def get_agreement(self, words: Sequence[str]) -> tuple[Gender | None, Number | None, Person]:
        """Return the gender, number and person of the referent of the mention `words`; None where unmarked."""
        if not words:
            return None, None, 3
        head_index = self.find_head_index(words)
        head_word = words[head_index]
        if self._is_coordination(words[head_index:]):
            return None, "p", 3
        person = self._persons.get(normalise_case(head_word), 3)
        if self.get_word_class(head_word) == "possessive":  # its suffix agrees with the possessed noun
            return None, self._numbers.get(normalise_case(head_word)), person
        determiners = [
            word
            for word in words[:head_index]
            if self.get_word_class(word) in ("determiner", "indefinite", "demonstrative")
        ]
        gender = next(filter(None, map(self.get_gender, [*reversed(determiners), head_word])), None)
        return gender, self.get_number(determiners[-1] if determiners else head_word), person

    def _infer_gender(self, word: str) -> Gender | None:
        """Return the gender that the spelling of `word` indicates, or None."""
        key, agreement = normalise_case(word), self.rules.agreement
        if key in self._genders:
            return self._genders[key]
        if self.get_word_class(word) not in OPEN_CLASSES or has_suffix(key, agreement.either_gender_ending):
            return None
        if has_suffix(key, agreement.feminine_ending):
            return "f"
        return "m" if has_suffix(key, agreement.masculine_ending) else None

    def _infer_number(self, word: str) -> Number | None:
        """Return the number that the spelling of `word` indicates, or None."""
        key, word_class = normalise_case(word), self.get_word_class(word)
        if word_class != "possessive" and key in self._numbers:
            return self._numbers[key]
        if word_class in ("punctuation", "number"):
            return None
        if has_suffix(key, self.rules.agreement.plural_ending):
            return None if word_class == "name" else "p"
        return "s"


def normalise_case(word: str) -> str:
    """Return the lookup key of `word`: NFC, lower case, with a straight apostrophe and no leading hyphen."""
    return normalise_unicode(word).lower().removeprefix("-").replace("’", "'")


def _invert_word_lists[T](word_lists: dict[T, str]) -> dict[str, T]:
    """Map each word to the key of the first of `word_lists` that contains it."""
    return {word: key for key, words in reversed(word_lists.items()) for word in words.split()}


def get_language_name(code: str) -> str:
    """Return the English name of the language `code`, or `code` itself if ISO 639 does not assign it."""
    return Lang(code).name.partition(" (")[0] if is_language(code) else code


def list_shipped_languages() -> list[str]:
    """Return the sorted codes of the languages that have a shipped language file."""
    return sorted(path.stem for path in _LANGUAGE_DIRECTORY.glob("*.toml") if "." not in path.stem)


def load_language(name: PathName) -> Language:
    """Return the language for `name`, a language code or the path of a TOML file whose stem is the code.

    A code with no shipped file gets the default rules. Raises `UserError` for an invalid code or file.
    """
    path = Path(name)
    if path.suffix.lower() == ".toml":
        return _load_file(path.resolve(), path.stem, is_custom=True)
    return _load_shipped_language(parse_language_code(str(name)))


def load_version_1_language(code: str) -> Language:
    """Return the rules that a version 1 model was trained with, for the language `code` in its manifest."""
    if code not in _VERSION_1_FILES:
        return Language(code, Rules())
    return _load_file(_LANGUAGE_DIRECTORY / _VERSION_1_FILES[code], code, is_custom=False)


@cache
def _load_shipped_language(code: str) -> Language:
    path = _LANGUAGE_DIRECTORY / f"{code}.toml"
    return _load_file(path, code, is_custom=False) if path.exists() else Language(code, Rules())


@cache
def _load_file(path: Path, code: str, *, is_custom: bool) -> Language:
    return Language(code, parse_config(Rules, read_toml(path, normalise_unicode), path), is_custom)
