"""Tokenisation and sentence segmentation. Offsets always index the input text."""

import re
from functools import cache
from typing import NamedTuple

from coref.text.language import OPEN_CLASSES, Language, normalise_case
from coref.text.markup import VERBATIM, extract_plain_text
from coref.text.plain_text import PlainText
from coref.text.rules import NEVER
from coref.text.splitting import is_homograph, split_word

MAX_SENTENCE_TOKENS = 250
"""Text without punctuation is split after this many tokens."""
DASHES = frozenset({"-", "--", "---", "–", "—", "―"})

_LETTER = r"[\w\u0300-\u036f\u00ad]"
_PICTOGRAPH = r"[\u2190-\u2bff\U0001f000-\U0001faff][\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_EMOJI = rf"[\U0001f1e6-\U0001f1ff]{{2}}|{_PICTOGRAPH}(?:\u200d{_PICTOGRAPH})*"
_NAME_ABBREVIATION = r"(?<!/)[A-Z]/[A-Z](?![\w/]) | [nN]\.?°"
"""Parts of names (`S/A`, `n°`) that are one token of raw text, so that no mention ends inside them."""

_TERMINAL = re.compile(r"[.!?…]+")
_CLOSER = re.compile(rf"[)\]»”’]|{_EMOJI}")
_OPENERS = frozenset("\"'“‘«([¿¡") | DASHES
_BULLETS = frozenset("•*·§#>") | DASHES
_NON_INITIAL_PUNCTUATION = frozenset(",;:")
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_WRAPPED_LINE_LENGTHS = range(55, 121)
"""The lengths at which a line break may be a hard wrap."""


class Token(NamedTuple):
    """The characters `start:end` of a text, their `form`, and the syntactic `words` that they spell.

    `form` is that slice, unless `split_sentences` removed markup or a line-end hyphen from it.
    """

    form: str
    start: int
    end: int
    words: tuple[str, ...]


@cache
def compile_token_pattern(language: Language, extra_tokens: str = NEVER) -> re.Pattern[str]:
    """Return the pattern that matches each token of `language`, and each match of the pattern `extra_tokens`."""
    rules = language.rules
    abbreviations = "|".join(map(re.escape, f"{rules.titles} {rules.abbreviations}".split())) or NEVER
    elisions = "|".join(map(re.escape, rules.elisions.split())) or NEVER
    return re.compile(
        rf"""(?=\S) (?:
          [^\W\d_]++(?=[\s,;!?)]|\Z) | [,;:!?()"“”] | \.(?=\s)       # fast paths for most tokens
        | {VERBATIM.pattern}
        | `[^`\s]+`                                                  # inline code
        | {extra_tokens}
        | (?=[^\s.]{{1,40}}+\.) (?i:{abbreviations})\.(?:[ºª]|(?!\.\.))
        | (?:[^\W\d_]\.){{2,}}(?!\w) | (?:[A-Z]{{2}}\.){{2}}         # S.A., EE.UU.
        | [A-ZÀ-Ý]\.(?!\.)                                           # an initial
        | [A-Z]{{1,2}}\$
        | (?i:{elisions})['’](?=(?-x:{rules.elision_before}))
        | \w{_LETTER}*+(?:
            (?: [-‐‑'’´`·&] | (?<=\d)[.,:/](?=\d) | (?<=\d)\.(?=[ºª]) | \.(?=(?:com|org|net|gov|br|pt|pdf)\b) )
            \w{_LETTER}*+
          )*
        | \.{{2,}} | -{{2,3}} | {_EMOJI}
        | [^\s\u200b-\u200f\u2060\ufeff\x00-\x1f]
        )""",
        re.VERBOSE,
    )


def tokenize(text: str, language: Language) -> list[Token]:
    """Return the tokens of `text` in `language`. Every character is literal: `split_sentences` interprets markup."""
    tokens = [  # `Token._make` inlined
        tuple.__new__(Token, (form := match[0], match.start(), match.end(), split_word(form, language)))
        for match in compile_token_pattern(language, _NAME_ABBREVIATION).finditer(text)
    ]
    for index, token in enumerate(tokens):
        if len(token.words) > 1:
            previous_word = tokens[index - 1].words[-1] if index else ""
            next_word = tokens[index + 1].form if index + 1 < len(tokens) else ""
            if is_homograph(previous_word, token.form, next_word, language):
                tokens[index] = token._replace(words=(token.form,))
    return tokens


def split_sentences(text: str, language: Language) -> list[list[Token]]:
    """Return the tokens of each sentence of `text` in `language`.

    Markup and code blocks yield no tokens. Inline code is one token, as is a word hyphenated at a line end.
    """
    plain_text = extract_plain_text(text, language)
    sentences = _segment_tokens(tokenize(plain_text.text, language), plain_text, language)
    if not plain_text.replacements:
        return sentences
    get_source_range = plain_text.get_source_range
    return [
        [tuple.__new__(Token, (form, *get_source_range(start, end), words)) for form, start, end, words in tokens]
        for tokens in sentences
    ]


def _segment_tokens(tokens: list[Token], plain_text: PlainText, language: Language) -> list[list[Token]]:
    """Group `tokens`, whose offsets index `plain_text.text`, into sentences."""
    text = plain_text.text
    sentences = []
    start = line_start = 0
    terminator = None  # the punctuation or abbreviation that may have ended the current sentence
    for index in range(1, len(tokens)):
        previous, token = tokens[index - 1], tokens[index]
        gap = text[previous.end : token.start]
        if previous.form[-1] in ".!?…":
            terminator = previous
        elif terminator and not _is_closer(previous, tokens[index - 2]):
            terminator = None
        is_boundary = index - start >= MAX_SENTENCE_TOKENS
        if gap != " " and (break_count := len(_LINE_BREAK.findall(gap))):
            line_length = _measure_line(plain_text, line_start, previous.end)
            is_boundary |= break_count > 1 or _is_line_boundary(previous, token, line_length, language)
            line_start = token.start
        if terminator and not is_boundary and not _is_closer(token, previous):
            lookahead = tokens[index : index + 4]
            is_boundary = _is_sentence_boundary(tokens[start], terminator, lookahead, bool(gap), language)
        if is_boundary:
            sentences.append(tokens[start:index])
            start, terminator = index, None
    return [*sentences, tokens[start:]] if tokens else []


def _measure_line(plain_text: PlainText, start: int, end: int) -> int:
    """Return the length, in the source, of the last line of `plain_text.text[start:end]`."""
    start, end = plain_text.get_source_range(start, end)
    return end - max(start, plain_text.source.rfind("\n", start, end) + 1)


def _is_closer(token: Token, previous: Token) -> bool:
    """Return whether `token` is closing punctuation or an emoji, which belong to the preceding sentence."""
    return bool(_CLOSER.fullmatch(token.form)) or (token.form in ('"', "'") and token.start == previous.end)


def _is_capitalised_function_word(token: Token, language: Language) -> bool:
    return token.form[0].isupper() and language.get_word_class(token.words[0]) not in OPEN_CLASSES


def _is_title(token: Token, language: Language) -> bool:
    return normalise_case(token.form).removesuffix(".") in language.titles


def _is_line_boundary(previous: Token, following: Token, line_length: int, language: Language) -> bool:
    """Return whether one line break between `previous` and `following` ends a headline, list item or dialogue turn."""
    if following.form in _BULLETS:
        return True
    if following.form[0].islower() or previous.form == "," or _is_title(previous, language):
        return False
    is_upper_case = previous.form.isupper() and following.form.isupper() and len(previous.form + following.form) > 2
    previous_class = language.get_word_class(previous.form)
    if (previous.form.islower() or is_upper_case) and previous_class in ("determiner", "preposition", "conjunction"):
        return False
    if line_length not in _WRAPPED_LINE_LENGTHS:
        return True
    is_case_informative = not is_upper_case or len(following.form) == 1
    return is_case_informative and _is_capitalised_function_word(following, language)


def _is_sentence_boundary(
    first: Token, terminator: Token, lookahead: list[Token], has_space: bool, language: Language
) -> bool:
    """Return whether the sentence that starts with `first` ends at `terminator`, before the tokens `lookahead`."""
    following = next((token for token in lookahead if token.form not in _OPENERS), lookahead[-1])
    if following.form in _NON_INITIAL_PUNCTUATION or _TERMINAL.fullmatch(lookahead[0].form):
        return False
    if not _TERMINAL.fullmatch(terminator.form):  # an abbreviation or an initial
        if _is_title(terminator, language) or following.form[-1] == ".":
            return False
        return _is_capitalised_function_word(following, language)
    if not has_space:
        return following.form.istitle()
    if first.end == terminator.start and first.form.isdigit():  # the number of a list item
        return False
    if following.form[0].islower():
        return following is lookahead[0] and (terminator.form == "." or first.form[0].islower())
    return True
