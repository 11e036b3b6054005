"""Apertium, with a link for every word.

Markup in the input would stop the morphological analyser from matching multiwords (`Sin embargo`). The mode's pipeline
is therefore split after its analyser, where each lexical unit gets a word-bound blank that the later stages preserve.
"""

import hashlib
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, batched, pairwise
from pathlib import Path

from augment.translators.apertium_modes import MODE_PROGRAM, find_modes
from augment.translators.base import Direction, Translation
from augment.translators.process import SegmentFilter
from xlembed.common.errors import UserError
from xlembed.common.files import compute_sha256

REVISION = 4
"""Increment it when a change to this file alters translations or links, to invalidate the cached ones."""
AFTER_ANALYSER = "| apertium-wblank-attach |"
WITHOUT_MARKS = "-n"
MAX_BLANK_LENGTH = 40
CACHED_BLANKS = 1 << 14
CHUNK_SENTENCES = 64
"""Small enough for both halves of the pipeline to run concurrently on one batch."""

_RESERVED = re.compile(r"[\[\]\\/@<>^${}]")
_UNSAFE = re.compile("[\x00-\x1f\uffff]")
_UNIT = re.compile(r"\\.|\^((?:[^/\\]|\\.)*+)((?:[^$\\]|\\.)*+)\$")
_PERSONAL_NAME = re.compile(r"(?=.*<np><(?:ant|cog)>)(?:/[^/<]+<np>[^/]*)+")
"""Matches the readings of a first name or surname that is not also a common word."""
_PLACE_NAME_TAGS = ("<loc>", "<top>")
_NAME_MARK = ":name"
_ESCAPE = re.compile(r"\\(.)|\[(~)\]")
_BLANK = re.compile(r"\[\[(/|t:[^\]]*)\]\]")
_OFFSETS = re.compile(r"t:(\d+):(\d+)")


class Apertium:
    """The installed mode for `direction`, or two that pivot through a third language.

    Raises `UserError`, naming what to install, if a mode or one of its programs is missing.
    """

    def __init__(self, direction: Direction) -> None:
        self.modes = find_modes(direction)
        self._pipelines = list(map(_ModePipeline, self.modes))

    @cached_property
    def version(self) -> str:
        return " + ".join(pipeline.compute_version() for pipeline in self._pipelines)

    def translate(self, texts: Sequence[str]) -> Iterator[dict[str, Translation]]:
        first_pipeline, *other_pipelines = self._pipelines
        translations = first_pipeline.translate(texts)
        for pipeline in other_pipelines:
            second_step = pipeline.translate(list(dict.fromkeys(pivot.text for pivot in translations.values())))
            translations = {
                text: _compose_translations(pivot, second_step[pivot.text]) for text, pivot in translations.items()
            }
        yield translations

    def close(self) -> None:
        for pipeline in self._pipelines:
            pipeline.close()


class _ModePipeline:
    """The processes of the mode file `mode`, started on first use and reused until `close`."""

    def __init__(self, mode: Path) -> None:
        self._mode = mode
        result = subprocess.run([MODE_PROGRAM, "-z", mode], capture_output=True, text=True, check=False)
        self._command = result.stdout.strip()
        if AFTER_ANALYSER not in self._command:
            raise UserError("the mode does not start with an analyser; choose another --translator", mode)
        for stage in self._command.split("|"):
            if not shutil.which(program := stage.split()[0]):
                hint = "sudo apt-get install apertium-all-dev"
                raise UserError(f"the mode needs {program}, which is not installed; run: {hint}", mode)
        self._filters: list[SegmentFilter] = []

    def compute_version(self) -> str:
        """Return the mode's name, `REVISION` and a hash of the mode's data files."""
        paths = [word for word in shlex.split(self._command) if Path(word).is_file()]
        digest = hashlib.sha256("".join(map(compute_sha256, paths)).encode()).hexdigest()
        return f"{self._mode.stem} {REVISION} {digest[:16]}"

    def translate(self, texts: Sequence[str]) -> dict[str, Translation]:
        """Return the translation of each of `texts`, with links. Raises `UserError` if a process fails."""
        self._filters = self._filters or [
            SegmentFilter("Apertium", ["bash", "-c", command, "apertium", WITHOUT_MARKS])
            for command in self._command.split(AFTER_ANALYSER, 1)
        ]
        analyser, transfer = self._filters
        chunks = list(batched(_add_full_stops(texts), CHUNK_SENTENCES, strict=False))
        analyser.send([_escape_text(segment) for chunk in chunks for segment in chunk])
        for chunk in chunks:
            transfer.send(list(map(_tag_units, chunk, analyser.receive(len(chunk)), strict=True)))
        responses = {**dict(zip(chunk, transfer.receive(len(chunk)), strict=True)) for chunk in chunks}
        return {text: _parse_response(text, responses[text]) for text in texts}

    def close(self) -> None:
        while self._filters:
            self._filters.pop().close()


def _compose_translations(first: Translation, second: Translation) -> Translation:
    """Return `second`, a translation of `first.text`, with links from the source text of `first`."""
    links = [
        (source_start, source_end, target_start, target_end)
        for source_start, source_end, first_start, first_end in first.links
        for second_start, second_end, target_start, target_end in second.links
        if first_start < second_end and second_start < first_end
    ]
    return Translation(second.text, list(dict.fromkeys(links)))


def _add_full_stops(texts: Sequence[str]) -> Iterator[str]:
    """Yield `texts` with a full stop after each that lacks one, to reset the tagger's state between them."""
    for text in texts:
        yield text
        if not text.endswith(".") or not text[-2:-1].isalnum():
            yield "."


def _escape_text(text: str) -> str:
    """Return `text` in Apertium's stream format. Without the newline, the analyser may drop the last token."""
    return _RESERVED.sub(r"\\\g<0>", _UNSAFE.sub(" ", text)).replace("~", "[~]") + "\n"


def _unescape_text(text: str) -> str:
    return _ESCAPE.sub(r"\1\2", text) if "\\" in text or "[" in text else text


def _tag_units(text: str, analysis: str) -> str:
    """Return `analysis` with a word-bound blank before each lexical unit that holds its offsets in `text`.

    A personal name's blank ends in `_NAME_MARK`. The capitalised words after it are marked as unknown, so that they
    are copied (`Javier Arenas`).
    """
    offset, name_end = 0, None

    def tag_unit(unit: re.Match[str]) -> str:
        nonlocal offset, name_end
        if not unit[1]:
            return unit[0]
        surface = _unescape_text(unit[1])
        start = text.find(surface, offset, offset + len(surface) + MAX_BLANK_LENGTH)
        if start < 0:
            return unit[0]
        offset = start + len(surface)
        analysed, mark = unit[0], ""
        if surface[0].isupper():
            if (
                name_end is not None
                and text[name_end:start] in (" ", "-")
                and " " not in surface
                and not surface.isupper()
            ):
                analysed, name_end = f"^{unit[1]}/*{unit[1]}$", offset
            elif _PERSONAL_NAME.fullmatch(unit[2]):
                name_end = offset
                mark = "" if any(tag in unit[2] for tag in _PLACE_NAME_TAGS) else _NAME_MARK
        return f"[[t:{start}:{offset}{mark}]]{analysed}"

    return _UNIT.sub(tag_unit, analysis)


def _parse_response(text: str, response: str) -> Translation:
    """Return the translation of `text` in `response`, with its personal names restored and its blanks as links."""
    parts = _BLANK.split(response)
    fragments = list(map(_unescape_text, parts[::2]))
    for index, blank in enumerate(parts[1::2], 1) if _NAME_MARK in response else ():
        if blank.endswith(_NAME_MARK) and fragments[index].istitle() and parts.count(blank) == 1:
            (start, end), *merged_units = _parse_offsets(blank)
            if not merged_units:
                fragments[index] = text[start:end]
    spans = pairwise(accumulate(map(len, fragments)))
    links = [
        (first, last, start, end)
        for blank, (start, end) in zip(parts[1::2], spans, strict=True)
        if blank != "/"
        for first, last in _parse_offsets(blank)
    ]
    return Translation("".join(fragments).rstrip(), links)


@lru_cache(CACHED_BLANKS)
def _parse_offsets(blank: str) -> list[tuple[int, int]]:
    return [(int(first), int(last)) for first, last in _OFFSETS.findall(blank)]
