"""The edits that resolve a text, or a slice of it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace

from coref.rewrite.candidates import NameSelector
from coref.rewrite.names import lower_first
from coref.rewrite.phrasing import build_annotation, build_replacement
from coref.text.language import Language
from xlembed.common.errors import UserError

DEFAULT_CONFIDENCE = 0.85


@dataclass(frozen=True, slots=True)
class Options:
    """The options of `Result.resolved`."""

    confidence: float = DEFAULT_CONFIDENCE
    """The minimum confidence of an edit."""
    annotate: bool = False
    """Add each name in brackets instead of replacing words."""
    subjects: bool = False
    """Insert dropped subjects."""
    descriptions: bool = False
    """Replace descriptions (`a empresa`) by proper names."""

    def __post_init__(self) -> None:
        if not 0 <= self.confidence <= 1:
            raise UserError(f"confidence must be from 0 to 1, not {self.confidence}")


def validate_options(options: Options, language: Language) -> None:
    """Raise `UserError` if `options` ask for replacements and `language` has no rewriting rules."""
    if not options.annotate and not language.rules.rewriting:
        raise UserError(
            f"the language {language.code} has no rewriting rules; use --annotate (annotate=True in Python), "
            "or add a [rewriting] table to its language file"
        )


@dataclass(frozen=True, slots=True)
class Edit:
    """`replacement` in place of `original`, the characters from `start` to `end` of the whole text."""

    start: int
    end: int
    original: str
    replacement: str
    entity: str
    confidence: float
    """The calibrated probability that the inserted name is correct for the mention."""
    mention: tuple[int, int]
    """The offsets of the referring token: the pronoun's, the description's noun, or a dropped subject's verb."""
    source: tuple[int, int]
    """The offsets of the mention that the name was extracted from."""


class Editor:
    """All the edits that `options` allow with the names of `selector`, indexed for any number of slices."""

    def __init__(self, selector: NameSelector, options: Options) -> None:
        passage, build_change = selector.passage, build_annotation if options.annotate else build_replacement
        is_enabled = {"subject": options.subjects, "description": options.descriptions}
        self._edits: list[tuple[Edit, bool]] = []
        """Each edit, and whether it inserts a proper name."""
        for anaphor, (name, source, confidence) in selector.select_names(options.confidence):
            change = is_enabled.get(anaphor.role, True) and build_change(anaphor, name, passage)
            if change and not passage.protected_ranges.overlaps(change.start, change.end):
                (start, end, text), head = change, anaphor.mention.head
                offsets = (head.start, head.end), (source.first.start, source.last.end)
                edit = Edit(start, end, passage.text[start:end], text, source.entity, confidence, *offsets)
                self._edits.append((edit, name.proper_name is not None))
        self._edits.sort(key=lambda pair: (pair[0].start, pair[0].end))
        self._names = sorted(
            (mention.head.start, mention.entity, name.proper_name is not None)
            for mention, name in selector.names.items()
        )

    def list_edits(self) -> list[Edit]:
        """Return the edits of the whole text, in order."""
        edits: list[Edit] = []
        for edit, _ in self._edits:
            _append_edit(edits, edit)
        return edits

    def list_slice_edits(self, start: int, end: int) -> list[Edit]:
        """Return the first edit of each entity that the slice from `start` to `end` refers to but does not name."""
        first, last = (bisect_left(self._names, offset, key=lambda item: item[0]) for offset in (start, end))
        named_entities = {(entity, is_proper) for _, entity, is_proper in self._names[first:last]}
        first, last = (bisect_left(self._edits, offset, key=lambda pair: pair[0].start) for offset in (start, end))
        edits: list[Edit] = []
        for edit, is_proper in self._edits[first:last]:
            is_named = not named_entities.isdisjoint({(edit.entity, is_proper), (edit.entity, True)})
            if edit.end <= end and not is_named and _append_edit(edits, edit):
                named_entities.add((edit.entity, is_proper))
        return edits


def _append_edit(edits: list[Edit], edit: Edit) -> bool:
    """Append `edit` to `edits` unless it overlaps the last one, and return whether it was appended."""
    if edits and edit.start < edits[-1].end:
        subject = edits[-1]
        verb = lower_first(subject.original)
        if subject.start != edit.start or not subject.replacement.endswith(f" {verb}"):
            return False
        # An inserted subject and a clitic share a sentence-initial verb: the clitic's edit takes the verb over.
        edits[-1] = replace(subject, end=subject.start, original="", replacement=subject.replacement.removesuffix(verb))
        edit = replace(edit, replacement=lower_first(edit.replacement))
    edits.append(edit)
    return True


def apply_edits(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """Return `text[start:end]` with `edits` applied, which must be in order and inside that slice."""
    parts: list[str] = []
    for edit in edits:
        parts += text[start : edit.start], edit.replacement
        start = edit.end
    return "".join([*parts, text[start:end]])
