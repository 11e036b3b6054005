"""Parsing TOML or JSON tables into settings dataclasses, with key and type validation."""

import dataclasses
import difflib
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeAliasType, get_args, get_origin, get_type_hints

from xlembed.common.errors import UserError
from xlembed.common.files import PathName, decode_text


def read_toml(path: PathName, prepare: Callable[[str], str] = str) -> dict[str, Any]:
    """Parse the TOML file `path` after applying `prepare` to its text. Raises `UserError` if it is invalid."""
    try:
        return tomllib.loads(
            prepare(decode_text(Path(path).read_bytes(), path, hint="save it as UTF-8, as TOML requires"))
        )
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"invalid TOML: {error.msg}", path, error.lineno) from None
    except RecursionError, ValueError:
        raise UserError("TOML nesting is too deep or a number is too long; check the file", path) from None


def make_unknown_name_error(category: str, name: str, known: Iterable[str], path: PathName | None = None) -> UserError:
    """Return the error for a `name` of kind `category` that is not in `known`, suggesting the closest match."""
    names = sorted(known)
    close_matches = difflib.get_close_matches(name, names, n=1)
    hint = f"did you mean {close_matches[0]!r}?" if close_matches else f"choose from {', '.join(names)}"
    return UserError(f"unknown {category} {name!r}; {hint}", path)


def validate_fields(settings: object, rule: str, is_valid: Callable[[Any], bool], *keys: str) -> None:
    """Raise `UserError` quoting `rule` for the first of `keys` whose value in `settings` fails `is_valid`."""
    for key in keys:
        if not is_valid(value := getattr(settings, key)):
            raise UserError(f"{key} must be {rule}, not {value!r}")


def parse_config[T](config_class: type[T], table: Mapping[str, Any], path: PathName | None = None) -> T:
    """Return an instance of the dataclass `config_class` built from `table`.

    Raises `UserError` naming `path` for an unknown or missing key, or an invalid value.
    """
    annotations = get_type_hints(config_class)
    fields = {field.name: field for field in dataclasses.fields(config_class)}  # type: ignore[arg-type]
    for key in table.keys() - fields.keys():
        raise make_unknown_name_error("key", key, fields, path)
    for name, field in fields.items():
        if name not in table and field.default is field.default_factory is dataclasses.MISSING:
            raise UserError(f"the key {name!r} is missing; add it", path)
    values = {key: _parse_value(value, annotations[key], key, path) for key, value in table.items()}
    try:
        return config_class(**values)
    except UserError as error:
        raise UserError(str(error), path) from None


def _parse_value(value: Any, annotation: Any, key: str, path: PathName | None) -> Any:
    if isinstance(annotation, TypeAliasType):
        annotation = annotation.__value__
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return value
    if origin is UnionType:  # `X | None` is the only union that settings use
        return None if value is None else _parse_value(value, arguments[0], key, path)
    if origin is Literal:
        if value not in arguments:
            raise make_unknown_name_error(key, str(value), map(str, arguments), path)
        return value
    if origin is tuple and isinstance(value, list | tuple):
        return tuple(_parse_value(item, arguments[0], key, path) for item in value)
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation) and isinstance(value, Mapping):
        return parse_config(annotation, value, path)
    if origin is dict and isinstance(value, dict):
        return {name: _parse_value(item, arguments[1], f"{key}.{name}", path) for name, item in value.items()}
    if annotation is float and type(value) is int and value.bit_length() <= 64:
        return float(value)
    if type(value) is not (origin or annotation):
        names = {int: "an integer", float: "a number", str: "a string", bool: "true or false", tuple: "a list"}
        raise UserError(f"{key} must be {names.get(origin or annotation, 'a table')}, not {value!r}", path)
    return value
