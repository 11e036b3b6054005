"""The parts of a text that are not prose: Markdown, HTML, code, URLs, paths and placeholders.

A text does not declare its format, so only constructs that plain prose does not contain count as markup.
"""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property, lru_cache

from coref.text.hyphenation import find_line_end_hyphens
from coref.text.language import Language
from coref.text.plain_text import PlainText, Replacement, remove_overlaps

_URL_TAIL = r"""(?:(?!\]\()[^\s<>"“”«»`])*[^\s<>"“”«»`.,;:!?'’)\]…*|]"""
_PATH_TAIL = r"[\w\u0300-\u036f./\\~%+=@*$-]*[\w\u0300-\u036f/\\]"
_FILE_SUFFIXES = (
    "txt|md|rst|html?|css|jsx?|tsx?|jsonl?|xml|ya?ml|toml|ini|cfg|conf|csv|tsv|log|py|java|cpp|sh|sql|php|exe"
    "|png|jpe?g|gif|svg|mp[34]|pdf|docx?|xlsx?|pptx?|zip|gz"
)
VERBATIM = re.compile(
    rf"""(?i:https?://|ftp://|file://|www\.){_URL_TAIL}                   # a URL
    | \w[\w.+-]{{0,63}}@\w[\w-]*(?:\.[\w-]+)+                             # an email address
    | (?<![\w./\\-]) (?:
        (?:\w[\w-]{{0,62}}+\.){{1,8}}
        (?: [a-z]{{2,12}}(?::\d+)?/(?:{_URL_TAIL})?                       # a URL without a scheme
          | (?:com|org|net|gov|edu|io)(?:\.[a-z]{{2}})?\b(?![-@]) )
      | (?:\w[\w-]{{0,62}}+[./]){{0,16}} \w[\w-]{{0,62}}+\.(?:{_FILE_SUFFIXES})\b  # a file name
      | (?:[A-Za-z]:|\\|\w[\w.-]{{0,62}}+)\\{_PATH_TAIL}                  # a Windows path
      | (?:~/|\.\./|\./(?=[\w-]++[./]\w)|/\w[\w.-]{{0,62}}+/){_PATH_TAIL} )  # a POSIX path
    | (?:\[[A-ZÀ-Ý][A-ZÀ-Ý\d_\u0300-\u036f-]+\] | \[\w{{1,40}}_\w{{1,40}}\]) (?!\()  # placeholders
    | \{{\{{\ ?[\w.]+\ ?\}}\}} | \$?\{{\w+\}} | <[A-Z][A-Z\d_]+>
    | [@\#]\w+                                                            # a handle or a hashtag
    """,
    re.VERBOSE,
)
"""Tokens that are never split or rewritten."""
_CODE_LIKE = re.compile(
    r"""(?<![\w\u0300-\u036f]) (?! \d++[./]\d | [A-Z]/[A-Z]\b )  # not `8.666/93` or `S/A`
    (?: (?<![^\s(]) (?:\.?/|\$) (?=[a-z]) | [\w\u0300-\u036f]++ (?=[/\\=]\w|\.[a-z]) )
    (?: [/\\=.-]? [\w\u0300-\u036f]++ )++""",
    re.VERBOSE,
)
"""Words that a slash, a dot or an equals sign joins (`ele/ela`, `fotos/dela`). They are read, but never rewritten."""

_BREAK = "\n\n"
"""Replaces block markup: a blank line ends a sentence."""
_MAX_INLINE_LENGTH = 2000
_SPECIAL_CHARACTER = re.compile(r"[\n\r`<&\\*_~\[\]|]")
_LINE_END = r"[ \t]*+(?=[\r\n]|\Z)"
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n|\r\r")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_FRONT_MATTER = re.compile(rf"(?s)---[ \t]*\r?\n[\w-]+:.*?\n---{_LINE_END}")
_TABLE_RULE = rf"(?=[-: \t]*+\|)(?=[|: \t]*+-)[-|: \t]{{3,}}+{_LINE_END}"
_BLOCK = re.compile(
    rf"""[ \t]*+ (?:
      (?P<fence>`{{3,}}+(?![^\r\n`]*`)|~{{3,}}+(?![^\r\n~]*~))
    | (?P<rule> (?P<mark>[-*_=])(?:[ \t]*+(?P=mark)){{2,}}+{_LINE_END} | {_TABLE_RULE}
        | \[[^]^\r\n]{{1,100}}\]:[ \t]*+(?=[^\s./\#]*+[./\#]\S)\S++(?:[ \t]++["(][^\r\n]*+)?{_LINE_END} )  # link target
    | (?P<heading>\#{{1,6}}[ \t]+)
    | (?P<quote>>[ \t>]*+)
    | (?P<bullet>(?:[*+]|-(?=[ \t]\[[ xX]\]))[ \t]+(?:\[[ xX]\][ \t])? | \[\^[\w-]+\]:)
    | (?P<dash>-)[ \t]+
    | (?P<number>\d{{1,3}})[.)][ \t]+
    )""",
    re.VERBOSE,
)
_INDENTED_CODE = re.compile(r"(?:(?:\r?\n){1,4}+(?: {4}|\t)[^\r\n]*+)++")
"""Matches from the start of the empty line before the block."""
_INDENTED_OR_LIST_ITEM = re.compile(r"[\s<]|[-*+] |\d+[.)] ")
_CODE_SPAN = re.compile(r"(?s)(?<![\w`])(?P<ticks>`{1,3}+)(?!`)(?P<code>.{1,500}?)(?<!`)(?P=ticks)(?![\w`])")
_DELIMITER_RUN = re.compile(r"\*+|_+|~+|`+")
_ESCAPE = re.compile(r"\\[*_`\[\]#|<>~]")
_CHARACTER_REFERENCE = re.compile(r"&(?:[A-Za-z][A-Za-z\d]{1,31}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
_FOOTNOTE_REFERENCE = re.compile(r"\[\^[\w-]{1,40}\]")
_LINK_TARGET = re.compile(
    r"""\](?: \( (?:<[^<>\r\n]*+>|(?:[^\s()]|\([^\s()]*+\))*+) (?:[ \t]++(?:"[^"\r\n]*+"|'[^'\r\n]*+'))? \)
    | (?P<reference>\[[\w -]{0,60}\]) )""",
    re.VERBOSE,
)
_AUTOLINK = re.compile(r"<((?:https?://|[\w.+-]++@)[^\s<>]++)>")
_HIDDEN_ELEMENT = re.compile(
    r"(?is)<(script|style|pre|svg)\b(?:(?!<\1\b).)*?</\1\s*>|<!--(?:(?!<!--).)*?-->|<(?:!doctype|\?xml)[^<>]*+>"
)
_CODE_ELEMENT = re.compile(r"(?is)<(code|kbd|samp|tt)\b[^<>]*+>(?P<code>(?:(?!<\1\b).)*?)</\1\s*>")
_TAG = re.compile(
    r"""<(?P<closing>/)?(?P<name>[A-Za-z][\w:-]*+)(?P<attributes>\s(?:"[^"<]*+"|'[^'<]*+'|[^<>"'])*+)?/?>"""
)
_INLINE_TAGS = frozenset(
    re.findall(r"\w+", "a abbr b big cite code del em font i img ins kbd mark q s small span strong sub sup time u wbr")
)
_BLOCK_TAGS = frozenset(
    re.findall(
        r"\w+",
        """address article aside blockquote body button caption center dd details div dl dt figcaption figure footer
        form h1 h2 h3 h4 h5 h6 head header hr html label li main nav ol option p pre section summary table tbody td
        tfoot th thead title tr ul""",
    )
)


class _MarkupScanner:
    """One pass over `text`. Each `_scan_*` method handles the construct at `offset` and returns where to resume."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.replacements: list[Replacement] = []
        self._openers: defaultdict[str, list[tuple[int, int, int]]] = defaultdict(list)
        """For each delimiter, the start, end and unmatched length of its open runs."""
        self._line_start = 0
        self._is_quoted = False
        self._list_numbers = {1}
        """The numbers that would start or continue an ordered list."""

    def scan(self) -> list[Replacement]:
        text = self.text
        offset = 1 if text.startswith("\ufeff") else 0
        front_matter = _FRONT_MATTER.match(text, offset)
        offset = self._replace(front_matter, _BREAK) if front_matter else self._scan_line_start(offset)
        while match := _SPECIAL_CHARACTER.search(text, offset):
            offset = match.start()
            match match[0]:
                case "\n" | "\r":
                    offset = self._scan_line_start(offset + (2 if text.startswith("\r\n", offset) else 1))
                case "<":
                    offset = self._scan_html(offset)
                case "[" | "]":
                    offset = self._scan_bracket(offset)
                case "&" | "\\":
                    offset = self._scan_escape(offset)
                case "|":
                    if self._has_table_rule or text.startswith("|", self._line_start):
                        self.replacements.append(Replacement(offset, offset + 1, _BREAK))
                    offset += 1
                case _:
                    offset = self._scan_delimiter_run(offset)
        return remove_overlaps(self.replacements)

    @cached_property
    def _has_table_rule(self) -> bool:
        return re.search(rf"[\r\n]{_TABLE_RULE}", self.text) is not None

    @cached_property
    def _has_heading(self) -> bool:
        return re.search(r"(?m)^\ufeff?#{1,6} ", self.text) is not None

    def _can_precede_code(self) -> bool:
        """Return whether an indented block after the current line is code. Prose and list items are indented too."""
        return self._has_heading and not _INDENTED_OR_LIST_ITEM.match(self.text, self._line_start)

    def _replace(self, match: re.Match[str], text: str) -> int:
        self.replacements.append(Replacement(match.start(), match.end(), text))
        return match.end()

    def _replace_code(self, match: re.Match[str], code: str) -> int:
        """Replace inline code by one token: `code` between backticks, with `_` for its spaces."""
        code = "_".join(code.replace("`", " ").split())
        separator = "" if self.text.endswith(("'", "’"), 0, match.start()) else " "  # an elision needs adjacency
        return self._replace(match, code and f"{separator}`{code}` ")

    def _find_line_end(self, offset: int) -> int:
        match = _REST_OF_LINE.match(self.text, offset)
        return match.end() if match else offset

    def _scan_line_start(self, offset: int) -> int:
        if (match := _INDENTED_CODE.match(self.text, offset)) and self._can_precede_code():
            return self._replace(match, _BREAK)
        self._line_start, was_quoted, self._is_quoted = offset, self._is_quoted, False
        while match := _BLOCK.match(self.text, offset):
            if match["fence"]:
                return self._scan_fence(match)
            if match["number"]:  # a wrapped line of prose may start with a number too
                if (number := int(match["number"])) in self._list_numbers:
                    self._list_numbers.add(number + 1)
                    self.replacements.append(Replacement(offset, offset, _BREAK))
                return match.end()
            if match["dash"]:  # it also opens a turn of dialogue, so it stays a token
                self.replacements.append(Replacement(*match.span("dash"), "-"))
                return match.end()
            self._is_quoted |= bool(match["quote"])
            offset = self._replace(match, "" if match["quote"] and was_quoted else _BREAK)
            if match["heading"]:
                line_end = self._find_line_end(offset)
                title = self.text[offset:line_end].rstrip().rstrip("#")
                title_end = offset + len(title) if title.endswith(" ") else line_end
                self.replacements.append(Replacement(title_end, line_end, _BREAK))
                break
        return offset

    def _scan_fence(self, opening: re.Match[str]) -> int:
        fence = opening["fence"]
        closing = re.compile(rf"[\r\n][ \t>]*+{fence}").search(self.text, opening.end())
        is_unclosed_code = not closing and fence[0] == "`"  # unclosed tildes are a section separator
        end = len(self.text) if is_unclosed_code else self._find_line_end((closing or opening).end())
        self.replacements.append(Replacement(opening.start(), end, _BREAK))
        return end

    def _scan_html(self, offset: int) -> int:
        if match := _HIDDEN_ELEMENT.match(self.text, offset):
            return self._replace(match, _BREAK if match[1] else "")
        if match := _CODE_ELEMENT.match(self.text, offset):
            return self._replace_code(match, html.unescape(_TAG.sub("", match["code"])))
        if match := _AUTOLINK.match(self.text, offset):
            self.replacements += Replacement(offset, offset + 1, " "), Replacement(match.end(1), match.end(), " ")
            return match.end()
        if match := _TAG.match(self.text, offset):
            name, attributes = match["name"].lower(), (match["attributes"] or "").strip(" /")
            has_attributes = "=" in attributes
            if has_attributes or not attributes:  # not `a <b e c> d`
                if name == "br" or name in _BLOCK_TAGS:
                    return self._replace(match, "\n" if name == "br" else _BREAK)
                if name in _INLINE_TAGS or has_attributes or match["closing"]:  # not a placeholder: `<nome>`
                    return self._replace(match, "")
        return offset + 1

    def _scan_escape(self, offset: int) -> int:
        if match := _ESCAPE.match(self.text, offset):
            return self._replace(match, match[0][1])
        if (match := _CHARACTER_REFERENCE.match(self.text, offset)) and len(character := html.unescape(match[0])) == 1:
            return self._replace(match, character)
        return offset + 1

    def _scan_bracket(self, offset: int) -> int:
        text = self.text
        if match := _FOOTNOTE_REFERENCE.match(text, offset):
            return self._replace(match, "")
        if text[offset] == "[":
            is_image = text[offset - 1 : offset] == "!" and not text[offset - 2 : offset - 1].isalnum()
            self._openers["["].append((offset - is_image, offset + 1, 1))
        elif (opener := self._pop_opener("[", offset)) and (match := _LINK_TARGET.match(text, offset)):
            label = text[opener[1] : offset]
            if not match["reference"] or not (label.isdigit() or label.isupper()):  # not `[1][2]` or `[NOME][CPF]`
                is_image = text[opener[0]] == "!"
                self.replacements.append(Replacement(opener[0], opener[1], _BREAK if is_image else ""))
                return self._replace(match, _BREAK if is_image else "")
        return offset + 1

    def _scan_delimiter_run(self, offset: int) -> int:
        """Handle inline code, and emphasis by a simplified form of CommonMark's flanking rules."""
        text, delimiter = self.text, self.text[offset]
        end = run.end() if (run := _DELIMITER_RUN.match(text, offset)) else offset + 1
        length, previous, following = end - offset, text[offset - 1 : offset], text[end : end + 1]
        if delimiter == "`":
            match = _CODE_SPAN.match(text, offset)
            return self._replace_code(match, match["code"]) if match and not _BLANK_LINE.search(match[0]) else end
        if length > 3 or (delimiter == "~" and length != 2):
            return end
        can_close = previous.strip() and (not following.isalnum() or (length > 1 and delimiter == "*"))
        if can_close and (opener := self._pop_opener(delimiter, offset)):
            self.replacements += Replacement(opener[0], opener[1]), Replacement(offset, end)
            if opener[2] > length:
                self._openers[delimiter].append((opener[0], opener[1], opener[2] - length))
            elif opener[2] < length and (outer := self._pop_opener(delimiter, offset)):
                self.replacements.append(Replacement(outer[0], outer[1]))
        elif following.strip() and following not in ".,;:)" and not previous.isalnum():
            self._openers[delimiter].append((offset, end, length))
        return end

    def _pop_opener(self, delimiter: str, offset: int) -> tuple[int, int, int] | None:
        """Pop the innermost open `delimiter`, if it is in the same paragraph as `offset`."""
        openers = self._openers[delimiter]
        if openers and offset - openers[-1][1] <= _MAX_INLINE_LENGTH:
            opener = openers.pop()
            if not _BLANK_LINE.search(self.text, opener[1], offset):
                return opener
        openers.clear()
        return None


def find_markup(text: str) -> list[Replacement]:
    """Return the sorted, disjoint replacements that turn the Markdown and HTML in `text` into plain text."""
    return _MarkupScanner(text).scan()


def extract_plain_text(text: str, language: Language) -> PlainText:
    """Return `text` without markup, and with words that are hyphenated at a line end rejoined as in `language`."""
    return PlainText(text, remove_overlaps(find_markup(text) + find_line_end_hyphens(text, language)))


def find_protected_ranges(text: str) -> list[tuple[int, int]]:
    """Return the sorted, disjoint ranges of `text` that no edit may touch: markup, code, URLs, paths, placeholders."""
    markup = find_markup(text)
    plain_text = PlainText(text, markup)
    ranges = [(start, end) for start, end, _ in markup if start < end]
    for pattern in (VERBATIM, _CODE_LIKE):
        ranges += (plain_text.get_source_range(*match.span()) for match in pattern.finditer(plain_text.text))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def strip_markup(text: str, start: int, end: int, language: Language) -> str:
    """Return `text[start:end]` on one line, without markup or line-end hyphenation, for insertion into `text`.

    Inline code, character references and escapes stay as written, so that they remain text where they are inserted.
    """
    replacements = _find_deletions(text, language)
    inside = replacements[bisect_left(replacements, (start,)) : bisect_left(replacements, (end,))]
    shifted = (Replacement(item.start - start, min(item.end, end) - start, item.text) for item in inside)
    return " ".join(PlainText(text[start:end], shifted).text.split())


@lru_cache(maxsize=8)  # the rewriter strips many names of one text
def _find_deletions(text: str, language: Language) -> list[Replacement]:
    replacements = extract_plain_text(text, language).replacements
    return [item for item in replacements if item.text in ("", "-", " ", "\n", _BREAK)]
