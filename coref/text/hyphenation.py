"""Words that are hyphenated at a line end."""

import re
from collections.abc import Container

from coref.text.language import Language, normalise_case
from coref.text.plain_text import Replacement

_MAX_SEGMENT_LENGTH = 40
_LETTER = r"(?:[^\W_]|[\u0300-\u036f])"
_LINE_END_HYPHEN = re.compile(
    rf"""[-‐\u00ad] (?<=[\w\u0300-\u036f].) [ \t]*+ (?:\r\n|[\n\r]\f?) [ \t>]*+
    (?P<repeated>[-‐])? (?=(?P<right>{_LETTER}{{1,{_MAX_SEGMENT_LENGTH}}}))""",
    re.VERBOSE,
)
_LEFT_SEGMENT = re.compile(rf"(?<!{_LETTER}){_LETTER}++\Z")
_WORD = re.compile(r"[\w-]+")


def find_line_end_hyphens(text: str, language: Language) -> list[Replacement]:
    """Return the replacements that rejoin each word of `text` that is hyphenated at a line end.

    A compound or a verb with a clitic keeps its hyphen. Another occurrence of the word in `text` decides first, then
    capitals and digits, then the `keeps_hyphen` pattern of `language`.
    """
    matches = list(_LINE_END_HYPHEN.finditer(text))
    if not matches:
        return []
    vocabulary = set(_WORD.findall(normalise_case(_LINE_END_HYPHEN.sub("_", text))))
    replacements = []
    for match in matches:
        left_match = _LEFT_SEGMENT.search(text, max(0, match.start() - _MAX_SEGMENT_LENGTH), match.start())
        if left_match is None:
            continue
        left, right = left_match[0], match["right"]
        if match[0][0] == "\u00ad":
            keeps_hyphen = False
        elif right in language.coordinators and len(right) == 1:  # a suspended hyphen: `pré- e pós-natal`
            continue
        elif match["repeated"]:  # Portuguese repeats a word's own hyphen on the next line
            if right.istitle() and not left.istitle():  # a dialogue dash
                continue
            keeps_hyphen = True
        else:
            keeps_hyphen = _keeps_hyphen(left, right, vocabulary, language)
        replacements.append(Replacement(match.start(), match.end(), "-" if keeps_hyphen else ""))
    return replacements


def _keeps_hyphen(left: str, right: str, vocabulary: Container[str], language: Language) -> bool:
    """Return whether the hyphen between `left` and `right` is part of the word."""
    hyphenated = normalise_case(f"{left}-{right}")
    if hyphenated in vocabulary:
        return True
    if left[-1].isdigit() or right[0].isdigit():
        return True
    if hyphenated.replace("-", "") in vocabulary:
        return False
    if right[0].isupper() and not (left.isupper() and right.isupper()):
        return True
    return re.fullmatch(language.rules.keeps_hyphen, hyphenated) is not None
