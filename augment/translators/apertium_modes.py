"""Finding the installed Apertium modes for a language pair, or the Debian packages that provide them."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from augment.translators.base import Direction, warn_about_region
from coref.text.language import parse_language_code
from xlembed.common.errors import UserError

MODE_PROGRAM = "apertium-wblank-mode"
DEBIAN_PAIRS = """
    afr-nld arg-cat bel-rus br-fr cat-ita cat-srd dan-nor en-gl eng-cat eng-spa eo-ca eo-en eo-es eo-fr es-gl es-pt
    es-ro eu-en eu-es fr-es fra-cat fra-frp hbs-eng hbs-mkd hbs-slv ind-zlm isl-eng isl-swe mkd-bul mkd-eng nno-nob
    oc-ca oc-es oci-fra pol-szl por-cat pt-gl rus-ukr spa-arg spa-ast spa-cat spa-ita srd-ita swe-dan swe-nor urd-hin
"""
"""Debian 12 has a package `apertium-PAIR` for each. Most translate in both directions."""
OTHER_TRANSLATORS = "--translator hf:MODEL, --translator lexicon with --vectors, --translator google, or --translations"

_MODE_NAME = re.compile(r"([a-z]{2,3})-([a-z]{2,3})(?:_(\w+))?")

type _CodePair = tuple[str, str]


def find_modes(direction: Direction) -> list[Path]:
    """Return the installed mode for `direction` or, if there is none, two that pivot through a third language.

    The last mode is the one for the region of `direction` if that is installed, else the plain one. Raises
    `UserError`, naming the packages to install or else the other translators, if no modes connect the languages.
    """
    source, target = direction.source.code, direction.target.code
    data_directory = _find_data_directory()
    modes: dict[_CodePair, dict[str, Path]] = {}
    for path in sorted(data_directory.glob("modes/*.mode"), key=lambda path: path.stem) if data_directory else ():
        if match := _MODE_NAME.fullmatch(path.stem):
            pair = parse_language_code(match[1]), parse_language_code(match[2])
            modes.setdefault(pair, {})[(match[3] or "").upper()] = path
    routes = _list_routes(source, target, modes)
    if not routes:
        raise _make_missing_pair_error(source, target, data_directory)
    *first_steps, last_step = (modes[pair] for pair in routes[0])
    if len(last_step) == 1 and direction.region not in last_step:
        warn_about_region(direction, "Apertium")
    first_modes = [next(iter(step.values())) for step in first_steps]
    return [*first_modes, last_step.get(direction.region) or next(iter(last_step.values()))]


def _find_data_directory() -> Path | None:
    if not (program := shutil.which(MODE_PROGRAM)):
        return None
    return Path(os.environ.get("APERTIUM_DATADIR") or Path(program).resolve().parents[1] / "share" / "apertium")


def _list_routes(source: str, target: str, pairs: Collection[_CodePair]) -> list[list[_CodePair]]:
    """Return the direct route in `pairs` if there is one, else the two-step routes, best-connected pivot first."""
    if (source, target) in pairs:
        return [[(source, target)]]
    pivots = [pivot for first, pivot in pairs if first == source and (pivot, target) in pairs]
    pivots.sort(key=lambda pivot: (-sum(pivot in pair for pair in pairs), pivot))
    return [[(source, pivot), (pivot, target)] for pivot in pivots]


def _make_missing_pair_error(source: str, target: str, data_directory: Path | None) -> UserError:
    packages = _index_packages()

    def list_missing_packages(route: list[_CodePair]) -> list[str]:
        names = (packages[pair] for pair in route)
        return [name for name in names if not (data_directory and (data_directory / name).is_dir())]

    # A route with no missing package has one that translates only in the opposite direction.
    missing = min(
        filter(None, map(list_missing_packages, _list_routes(source, target, packages))), key=len, default=None
    )
    if missing is None:
        return UserError(f"Apertium has no pair for {source} to {target}; use {OTHER_TRANSLATORS}")
    command = f"sudo apt-get install apertium {' '.join(missing)}"
    return UserError(
        f"Apertium is not installed for {source} to {target}; choose another --translator, or run: {command}"
    )


def _index_packages() -> Mapping[_CodePair, str]:
    packages = {}
    for name in DEBIAN_PAIRS.split():
        first, second = map(parse_language_code, name.split("-"))
        packages[first, second] = packages[second, first] = f"apertium-{name}"
    return packages
