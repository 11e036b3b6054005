"""Input size limits, far above those of real corpora. A file that exceeds one is corrupt or is not a corpus."""

from xlembed.common.errors import UserError
from xlembed.common.files import PathName

MAX_LINE_LENGTH = 1_000_000
"""Characters in a line of a column format."""
MAX_RECORD_LENGTH = 200_000_000
"""Characters in a line of JSON Lines, which contains a whole document."""
MAX_SENTENCE_LENGTH = 20_000
"""Words in a sentence."""
MAX_NESTING_DEPTH = 200
"""Mentions that are open at one word."""


class FormatError(Exception):
    """Invalid file content. The reader catches it and raises a `UserError` with the path and the line number."""


def make_line_length_error(limit: int, path: PathName, line_number: int) -> UserError:
    """Return the error for line `line_number` of `path`, which is longer than `limit` characters."""
    return UserError(f"line exceeds {limit:,} characters; check the file's line endings and format", path, line_number)


def check_sentence_length(word_count: int) -> None:
    """Raise `FormatError` if `word_count` exceeds `MAX_SENTENCE_LENGTH`."""
    if word_count > MAX_SENTENCE_LENGTH:
        raise FormatError(f"sentence exceeds {MAX_SENTENCE_LENGTH:,} words; split it into shorter sentences")


def check_nesting_depth(depth: int) -> None:
    """Raise `FormatError` if `depth`, the number of open mentions, exceeds `MAX_NESTING_DEPTH`."""
    if depth > MAX_NESTING_DEPTH:
        raise FormatError(f"over {MAX_NESTING_DEPTH} mentions are open at one word; check for unclosed mentions")


def truncate_repr(text: str) -> str:
    """Return the `repr` of `text`, truncated to 40 characters, for a one-line error message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
