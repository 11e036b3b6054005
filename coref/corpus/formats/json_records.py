"""Lossless parsing and serialisation of JSON records, and validated access to their fields."""

import json
from typing import Any

from coref.corpus.limits import FormatError, truncate_repr

type Record = dict[str, Any]

DOCUMENT_KEYS = ("id", "style", "text", "text_from_words", "entities", "sentences", "entity_fields")
WORD_COLUMNS = ("lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_TYPE_NAMES = {str: "a string", int: "an integer", list: "a list", dict: "an object", bool: "true or false"}
_REQUIRED: Any = object()
_LAYOUT_HINT = "JSON Lines has one complete object per line"
_GENERATED_KEYS = ("entities", "sentences")
"""The largest fields of an output record. They contain no input numbers, so they are not searched for any."""


class _VerbatimFloat(float):
    """A JSON number whose source text differs from its float's `repr`, such as `1.10` or `1e400`."""

    text: str


def parse_json(text: str) -> Any:
    """Return the JSON value in `text`, with numbers that `serialize_record` writes back unchanged.

    Raises `FormatError` if `text` is invalid.
    """
    try:
        value = json.loads(text, parse_float=_parse_float)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except UnicodeError:
        raise FormatError("record contains an unpaired surrogate, which is not a character; remove it") from None
    except json.JSONDecodeError as error:
        position = f"line {error.lineno}, column {error.colno}" if error.lineno > 1 else f"column {error.colno}"
        raise FormatError(f"invalid JSON ({error.msg} at {position}); {_LAYOUT_HINT}") from None
    except ValueError, RecursionError:
        raise FormatError(f"invalid JSON (too large or too deeply nested); {_LAYOUT_HINT}") from None
    return value


def parse_record(line: str) -> Record:
    """Return the JSON object in `line`, as `parse_json` does. Raises `FormatError` if it is not an object."""
    record = parse_json(line)
    if not isinstance(record, dict):
        raise FormatError(f"expected a JSON object; {_LAYOUT_HINT}")
    return record


def serialize_record(record: Record) -> str:
    """Return `record` as one line of JSON, in which each number from `parse_json` has its source text."""
    if any(_contains_verbatim_float(value) for key, value in record.items() if key not in _GENERATED_KEYS):
        return _serialize_verbatim(record)
    return json.dumps(record, ensure_ascii=False)


def get_field[T](record: Record, key: str, expected_type: type[T], default: Any = _REQUIRED) -> T:
    """Return `record[key]`, or `default` if it is absent or null.

    Raises `FormatError` if the value is not of `expected_type`, or is absent and there is no `default`.
    """
    value = record.get(key)
    if value is None and default is _REQUIRED:
        raise FormatError(f"field {key!r} is missing")
    if value is not None and type(value) is not expected_type:
        raise FormatError(f"field {key!r} must be {_TYPE_NAMES[expected_type]}, not {truncate_repr(json.dumps(value))}")
    result: T = default if value is None else value
    return result


def get_list[T](record: Record, key: str, expected_type: type[T], length: int | None = None) -> list[T]:
    """Return the list `record[key]`, or `[]` if it is absent.

    Raises `FormatError` unless its items have `expected_type` and, if given, their count is `length`.
    """
    values = get_field(record, key, list, [])
    if values and {*map(type, values)} != {expected_type}:
        raise FormatError(f"each item of {key!r} must be {_TYPE_NAMES[expected_type]}")
    if values and length is not None and len(values) != length:
        raise FormatError(f"{key!r} has {len(values)} items; expected {length}")
    return values


def parse_range(pair: Any, description: str, first: int, last: int, min_length: int = 1) -> tuple[int, int]:
    """Return `pair` as a start and an end between `first` and `last`, at least `min_length` apart.

    Raises `FormatError`, with `description` as the name of the value, for any other `pair`.
    """
    match pair:
        case [start, end] if type(start) is type(end) is int and first <= start <= end - min_length and end <= last:
            return start, end
        case [int() | float() as start, int() | float() as end] if (
            first <= start <= end - min_length <= last - min_length
        ):
            if start % 1 == end % 1 == 0:  # a table with missing values exports 3 as 3.0
                return int(start), int(end)
    raise FormatError(
        f"{description} must be a start and a later end from {first} to {last}, not {truncate_repr(json.dumps(pair))}"
    )


def get_id(record: Record) -> str | None:
    """Return the `id` of `record` as a string, or None unless it is a string or an integer."""
    return str(record["id"]) if type(record.get("id")) in (str, int) else None


def _parse_float(text: str) -> float:
    if repr(value := float(text)) == text:
        return value
    verbatim = _VerbatimFloat(value)
    verbatim.text = text
    return verbatim


def _contains_verbatim_float(value: Any) -> bool:
    pending = [value]
    while pending:
        if isinstance(item := pending.pop(), _VerbatimFloat):
            return True
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
    return False


def _serialize_verbatim(value: Any) -> str:
    if isinstance(value, _VerbatimFloat):
        return value.text
    if not _contains_verbatim_float(value):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return "[" + ", ".join(map(_serialize_verbatim, value)) + "]"
    return (
        "{" + ", ".join(f"{_serialize_verbatim(key)}: {_serialize_verbatim(item)}" for key, item in value.items()) + "}"
    )
