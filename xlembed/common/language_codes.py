"""ISO 639 language codes."""

import re

lazy from iso639 import Lang, is_language

from xlembed.common.errors import UserError


def parse_language_code(name: str) -> str:
    """Return the shortest ISO 639 code for the tag or English name `name`: `pt` for `pt-BR`, `por` or `Portuguese`.

    An unassigned code of two or three letters is returned as it is. Raises `UserError` for any other `name`.
    """
    subtag = re.split(r"[-_]", name.strip().lower())[0]
    if re.fullmatch(r"[a-z]{2}", subtag):
        return subtag
    is_code = re.fullmatch(r"[a-z]{3}", subtag)
    for identifier in [subtag] if is_code else [name.strip(), name.strip().title(), subtag.title()]:
        if is_language(identifier):
            entry = Lang(identifier)
            return entry.pt1 or entry.pt3 or entry.pt5
    if not is_code:
        raise UserError(f"{name!r} is not a language code; pass an ISO 639 code such as pt or es")
    return subtag


def find_language_code(name: str) -> str | None:
    """Return `parse_language_code(name)`, or None if `name` is neither a code nor a language name."""
    try:
        return parse_language_code(name)
    except UserError:
        return None
