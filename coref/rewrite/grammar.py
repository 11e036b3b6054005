"""The `[rewriting]` table of a language file: the closed-class and lexical facts that a tagger does not give."""

import re
from dataclasses import dataclass, field
from functools import cache

from coref.text.language import Language
from coref.text.rules import NEVER, PatternTable
from xlembed.common.config import parse_config


@dataclass(frozen=True)
class Grammar(PatternTable):
    """Space-separated word lists, and regular expressions that match a whole lower-case word."""

    articles: dict[str, str] = field(default_factory=dict)
    """The definite articles, under the keys `ms`, `fs`, `mp` and `fp`."""
    masculine_article: str = ""
    """Feminine nouns that take the masculine singular article (`el agua`)."""
    elided_forms: dict[str, str] = field(default_factory=dict)
    """Articles and prepositions, each with its form before a word that matches `elision_context` (`el` to `l'`)."""
    elision_context: str = NEVER
    uncertain_elision: str = NEVER
    """Pairs of words, joined by a space, whose elision depends on pronunciation. No edit produces one."""
    tonic: str = ""
    """The third-person pronouns that occupy the position of a noun phrase."""
    accusative: str = ""
    dative: str = ""
    possessives: dict[str, str] = field(default_factory=dict)
    """The third-person possessives, each with the gender (`m`, `f`) of the possessed noun if it shows one."""
    of: str = ""
    to: str = ""
    doubles_dative: bool = False
    """The dative clitic remains beside the name (`le dijo a María`)."""
    people: str = NEVER
    """Nouns that take `to` as direct objects. Where this is set, personal names take it too."""
    emphatic: str = ""
    """Words that prevent the replacement of a pronoun or possessive before them (`ele mesmo`, `seu próprio`)."""
    quantifiers: str = ""
    """Determiners of a phrase that has no specific referent (`nenhum aluno`)."""
    contrastive: str = ""
    """Determiners that remain in a name (`o outro homem`)."""
    preverbal: str = ""
    """Adverbs that come between a subject and its verb."""
    fixed_after_possessive: str = ""
    """Nouns that form an idiom or a title with a possessive (`por sua vez`)."""
    address: str = ""
    """Words that show that a text addresses its reader."""
    courtesies: str = NEVER
    """The stems of verbs whose object, in such a text, is the reader (`ajudá-lo`)."""
    ambiguous_hosts: str = NEVER
    """Verb forms before a clitic that have more than one full form (`pô-lo`: `pôr` or `pôs`)."""
    clause_pronoun: str = ""
    """The object pronoun that can also stand for a clause or a predicate."""
    clause_verbs: str = NEVER
    """The verbs with which it usually does (`ninguém o sabia`)."""


@cache
def load_grammar(language: Language) -> Grammar:
    """Return the grammar of `language`, which is empty without a table. Raise `UserError` for an invalid table."""
    return parse_config(Grammar, language.rules.rewriting, f"{language.code}.toml")


def is_listed(word: str, word_list: str) -> bool:
    """Return whether `word` is in `word_list`, one of a grammar's lists."""
    return word in _split_word_list(word_list)


def matches_pattern(word: str, pattern: str) -> bool:
    """Return whether `pattern`, one of a grammar's regular expressions, matches all of `word`."""
    return re.fullmatch(pattern, word) is not None


@cache
def _split_word_list(word_list: str) -> frozenset[str]:
    return frozenset(word_list.split())
