"""The `Name=Value|Name=Value` attributes of the CoNLL-U MISC column."""

import re
lazy from urllib.parse import quote


def get_attribute(misc: str, name: str) -> str | None:
    """Return the value of the attribute `name` in `misc`, or None if it is absent."""
    return pop_attribute(misc, name)[1]


def pop_attribute(misc: str, name: str) -> tuple[str, str | None]:
    """Return `misc` without the attribute `name`, and the attribute's value or None."""
    prefix = name + "="
    if prefix not in misc:
        return misc, None
    remaining, value = [], None
    for item in misc.split("|"):
        if value is None and item.startswith(prefix):
            value = item.removeprefix(prefix)
        else:
            remaining.append(item)
    return "|".join(remaining) or "_", value


def add_attribute(misc: str, name: str, value: str) -> str:
    """Return `misc` with `name=value` inserted in alphabetical order."""
    if misc in ("_", ""):
        return f"{name}={value}"
    items = misc.split("|")
    later_indices = (index for index, item in enumerate(items) if item.partition("=")[0].lower() > name.lower())
    items.insert(next(later_indices, len(items)), f"{name}={value}")
    return "|".join(items)


def escape_value(value: str, reserved: re.Pattern[str]) -> str:
    """Return `value` with the characters that match `reserved` percent-encoded."""
    return reserved.sub(lambda match: "%2D" if match[0] == "-" else quote(match[0], safe=""), value)
