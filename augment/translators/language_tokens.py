"""Telling a Hugging Face translation model its languages, in the way that its vocabulary or configuration shows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from iso639 import is_language

from augment.translators.base import Direction, warn_about_region
from coref.text.language import parse_language_code
from xlembed.common.errors import UserError

_PREFIX_TOKEN = re.compile(r">>([a-z]{2,3})(?:_(\w+))?<<|<2([a-z]{2,3})(?:[-_](\w+))?>")  # Marian, MADLAD-400
_FORCED_TOKEN = re.compile(  # M2M-100, NLLB, mBART-50
    r"__([a-z]{2,3})__|([a-z]{3})_([A-Z][a-z]{3})|([a-z]{2})_([A-Z]{2})"
)
_OPUS_REGIONAL_CODES = frozendict(pob=("pt", "BR"))
"""The codes that OPUS-MT uses for a regional variety, which are not those of ISO 639."""

type _TokenTable = dict[str, dict[str, str]]
"""Tokens by language code, then by upper-case region or script. A language's shortest token comes first."""


@dataclass(frozen=True)
class LanguagePrompt:
    """What selects a model's languages. Every field is empty for a model of one pair."""

    prefix: str = ""
    """Prepended to each source text."""
    source_token: str = ""
    target_token: str = ""
    """Forced as the first generated token."""
    language_tokens: frozenset[str] = frozenset()
    """All the tokens that can be forced, which decoding must skip."""


def build_language_prompt(name: str, tokenizer: Any, config: Any, direction: Direction) -> LanguagePrompt:
    """Return the prompt that makes the model `name`, with its `tokenizer` and `config`, translate in `direction`.

    Raises `UserError` if the model names its languages and those of `direction` are not among them.
    """
    source, target = direction.source.code, direction.target.code
    vocabulary = [*tokenizer.get_vocab(), *getattr(tokenizer, "lang_token_to_id", {})]
    forced, prefixes = _index_tokens(vocabulary, _FORCED_TOKEN), _index_tokens(vocabulary, _PREFIX_TOKEN)
    tasks = getattr(config, "task_specific_params", None) or {}
    task = f"translation_{source}_to_{target}"
    if type(tokenizer).__name__ == "MBartTokenizer":  # its vocabulary lists 25 languages, whichever pair it translates
        raise UserError(f"{name} is an mBART-25 model, whose languages cannot be set; pass an mBART-50 model")
    if _includes_language(getattr(tokenizer, "source_lang", None), source):
        if source in forced and target in forced:
            tokens = frozenset(token for variants in forced.values() for token in variants.values())
            source_token = next(iter(forced[source].values()))
            return LanguagePrompt("", source_token, _select_variant(forced[target], direction, name), tokens)
        if target in prefixes:
            return LanguagePrompt(f"{_select_variant(prefixes[target], direction, name)} ")
        is_single_pair = not (forced or prefixes or tasks)
        if task in tasks or (is_single_pair and _includes_language(getattr(tokenizer, "target_lang", None), target)):
            warn_about_region(direction, name)
            return LanguagePrompt(tasks[task]["prefix"] if tasks else "")
    raise UserError(f"{name} does not translate {source} to {target}; pass a model that does")


def _index_tokens(vocabulary: Iterable[str], pattern: re.Pattern[str]) -> _TokenTable:
    table: _TokenTable = {}
    for match in sorted(filter(None, map(pattern.fullmatch, vocabulary)), key=lambda match: (len(match[0]), match[0])):
        code, region = [*filter(None, match.groups()), ""][:2]
        code, region = _OPUS_REGIONAL_CODES.get(code) or (parse_language_code(code), region.upper())
        table.setdefault(code, {}).setdefault(region, match[0])
    return table


def _select_variant(variants: dict[str, str], direction: Direction, name: str) -> str:
    """Return the token in `variants` for the region of `direction`, else the plain one."""
    if direction.region in variants:
        return variants[direction.region]
    if len(variants) == 1:  # beside `>>pob<<`, the plain `>>por<<` is the European variety
        warn_about_region(direction, name)
    return variants.get("") or next(iter(variants.values()))


def _includes_language(declared: str | None, code: str) -> bool:
    """Whether `declared`, the `source_lang` or `target_lang` of a Marian tokenizer, may include the language `code`.

    It is one code, several joined by `+`, or the name of a group (`itc`, `ROMANCE`, `mul`), which may include any.
    """
    for part in (declared or "").split("+"):
        is_one_language = re.fullmatch("[a-z]{2,3}", part) and part != "mul" and not is_language(part, "pt5")
        if not is_one_language or parse_language_code(part) == code:
            return True
    return False
