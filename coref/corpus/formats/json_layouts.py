"""The JSON record layouts of other coreference tools, and their conversion to this project's layout."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from coref.corpus.formats.json_records import Record, get_field, get_list, parse_range
from coref.corpus.formats.label_studio import convert_task
from coref.corpus.formats.labels import LABEL_FIELD_NAME, LabelSet, reject_unread_labels, select_label_field
from coref.corpus.limits import FormatError

_ID_FIELDS = ("id", "doc_key", "document_id")
_DERIVED_FIELDS = ("subtoken_map", "sentence_map", "word_clusters", "head2span", "clusters_strings")
"""Fields that index or repeat a layout's tokens and labels, and are invalid after conversion."""
_SPECIAL_TOKENS = frozenset({"[CLS]", "[SEP]", "<s>", "</s>"})
_SUBWORD_MARKER = re.compile(r"^(##|▁)")
_SENTENCE_END = frozenset(".!?")
_NO_SPEAKER = ("", "-", "_", "[SPL]")


@dataclass(frozen=True, slots=True)
class RecordLayout:
    """The fields in which a tool stores a document."""

    text_field: str
    text_type: tuple[type, ...]
    """The type of `text_field`, followed by the type of its items if it is a list."""
    convert: Callable[[Record, RecordLayout, str], Record]
    """Given a record, this layout and the label field to read, returns `text` or `sentences`, and `entities`."""
    gold_field: str = "clusters"
    predicted_field: str = "predicted_clusters"
    has_inclusive_end: bool = False
    sentence_field: str = "sentence_map"
    """The optional field with each token's sentence index."""
    speaker_field: str = "speakers"

    def matches(self, record: Record) -> bool:
        """Return whether `record` has this layout. A record with `text` and no labels is raw text instead."""
        value = record.get(self.text_field)
        if type(value) is not self.text_type[0]:
            return False
        if type(value) is list and value and type(value[0]) is not self.text_type[1]:
            return False
        if "text" not in record and value:
            return True
        return "entities" not in record and any(
            record.get(name) == [] or _contains_labels(name, record.get(name))
            for name in (self.gold_field, self.predicted_field)
        )


def convert_record(record: Record, labels: LabelSet | None) -> tuple[Record, Record] | None:
    """Return `record` in this project's layout, and its remaining fields; or None if no entry of `LAYOUTS` matches.

    `labels` selects between gold and predicted labels. Raises `FormatError` if the record is invalid.
    """
    layout = next((layout for layout in LAYOUTS.values() if layout.matches(record)), None)
    if layout is None:
        return None
    label_fields = layout.gold_field, layout.predicted_field
    has_labels = {
        name: any(item and type(item) is not int for item in get_field(record, name, list))
        for name in label_fields
        if record.get(name) is not None
    }
    converted = layout.convert(record, layout, select_label_field(has_labels, *label_fields, labels))
    if id_field := next((name for name in _ID_FIELDS if name in record), None):
        converted["id"] = record[id_field]
    converted["style"] = record.get("style")
    consumed = {"id", "style", layout.text_field, *label_fields, *_DERIVED_FIELDS}
    return converted, {name: value for name, value in record.items() if name not in consumed}


def check_unread_fields(fields: Record) -> None:
    """Raise `FormatError` if one of a record's unread `fields` contains coreference labels."""
    reject_unread_labels(
        "field",
        (name for name, value in fields.items() if _contains_labels(name, value)),
        "rename it to 'clusters' or 'predicted_clusters', remove it, or read raw text with --text-field",
    )


def _contains_labels(name: str, value: Any) -> bool:
    """Return whether `value` is a list of lists of index pairs, or is nested data under a label field's `name`."""
    items = list(value.values()) if type(value) is dict else value
    if type(items) is not list or not any(item and type(item) in (list, dict) for item in items):
        return False
    return bool(LABEL_FIELD_NAME.search(name)) or all(
        type(item) is list and all(map(_is_index_pair, item)) for item in items
    )


def _is_index_pair(value: Any) -> bool:
    return type(value) is list and [*map(type, value)] == [int, int] and 0 <= value[0] <= value[1]


def _parse_clusters(record: Record, layout: RecordLayout, label_field: str, length: int) -> list[list[tuple[int, int]]]:
    """Return the clusters in `label_field` as ranges with an exclusive end, within `length` tokens or characters."""
    shift, description = int(layout.has_inclusive_end), f"a mention in {label_field!r}"
    clusters = (
        (parse_range(pair, description, 0, length - shift, min_length=1 - shift) for pair in cluster)
        for cluster in get_list(record, label_field, list)
    )
    return [[(start, end + shift) for start, end in cluster] for cluster in clusters]


def _convert_characters(record: Record, layout: RecordLayout, label_field: str) -> Record:
    text = record[layout.text_field]
    clusters = _parse_clusters(record, layout, label_field, len(text))
    entities = [{"mentions": [{"start": start, "end": end} for start, end in cluster]} for cluster in clusters]
    return {"text": text, "entities": entities}


def _convert_tokens(record: Record, layout: RecordLayout, label_field: str) -> Record:
    forms = _flatten(record[layout.text_field])
    if not {*map(type, forms)} <= {str}:
        raise FormatError(f"each token in {layout.text_field!r} must be a string")
    clusters = _parse_clusters(record, layout, label_field, len(forms))
    speakers = _flatten(record.get(layout.speaker_field))
    boundaries = _find_sentence_boundaries(record, layout, forms, clusters)
    first_subtokens: Sequence[int] = range(len(forms))
    if "subtoken_map" in record or "sentence_map" in record:
        forms, first_subtokens, word_counts = _merge_subtokens(record, forms)
        clusters = [
            [(max(word_counts[start + 1] - 1, 0), word_counts[end]) for start, end in cluster] for cluster in clusters
        ]
        boundaries = sorted({word_counts[boundary] for boundary in boundaries})
    sentences = []
    for start, end in pairwise(boundaries):
        speaker = speakers[first_subtokens[start]] if start < end and first_subtokens[start] < len(speakers) else None
        is_named = type(speaker) is str and speaker not in _NO_SPEAKER
        sentences.append({"words": forms[start:end], "speaker": speaker if is_named else None})
    entities = [{"mentions": [{"words": span} for span in cluster]} for cluster in clusters]
    return {"sentences": sentences, "entities": entities}


def _flatten(value: Any) -> list[Any]:
    if type(value) is not list:
        return []
    return [*item for item in value] if all(type(item) is list for item in value) else value


def _find_sentence_boundaries(
    record: Record, layout: RecordLayout, forms: list[str], clusters: list[list[tuple[int, int]]]
) -> list[int]:
    """Return the token index at which each sentence starts, followed by the token count."""
    if sentence_indices := get_list(record, layout.sentence_field, int, len(forms)):
        starts = [index for index, pair in enumerate(pairwise(sentence_indices), 1) if pair[0] != pair[1]]
    elif layout.text_type == (list, list):
        return [0, *accumulate(map(len, record[layout.text_field]))]
    else:
        inside_mentions = {*range(start + 1, end) for start, end in _flatten(clusters)}
        starts = [
            index
            for index in range(1, len(forms))
            if forms[index - 1] in _SENTENCE_END and forms[index] not in _SENTENCE_END and index not in inside_mentions
        ]
    return [0, *starts, len(forms)]


def _merge_subtokens(record: Record, subtokens: list[str]) -> tuple[list[str], list[int], list[int]]:
    """Return the words, the index of each word's first subtoken, and the number of words in each `subtokens[:n]`."""
    subtoken_map = get_list(record, "subtoken_map", int, len(subtokens)) or list(
        accumulate(int(not subtoken.startswith("##")) for subtoken in subtokens)
    )
    forms: list[str] = []
    first_subtokens: list[int] = []
    word_counts = [0]
    for index, subtoken in enumerate(subtokens):
        if subtoken not in _SPECIAL_TOKENS:
            if not forms or subtoken_map[index] != subtoken_map[first_subtokens[-1]]:
                forms.append("")
                first_subtokens.append(index)
            forms[-1] += _SUBWORD_MARKER.sub("", subtoken)
        word_counts.append(len(forms))
    # The original words, if present, have no `[UNK]`. A word that the tokenizer deleted has no subtoken.
    original_forms = get_list(record, "tokens", str) if "subtoken_map" in record else []
    if original_forms and all(0 <= subtoken_map[index] < len(original_forms) for index in first_subtokens):
        forms = [original_forms[subtoken_map[index]] for index in first_subtokens]
    return forms, first_subtokens, word_counts


LAYOUTS = frozendict(
    {
        "e2e-coref": RecordLayout("sentences", (list, list), _convert_tokens, has_inclusive_end=True),
        "wl-coref": RecordLayout(
            "cased_words",
            (list, str),
            _convert_tokens,
            predicted_field="span_clusters",
            sentence_field="sent_id",
            speaker_field="speaker",
        ),
        "fastcoref training data": RecordLayout("tokens", (list, str), _convert_tokens, has_inclusive_end=True),
        "fastcoref on tokens": RecordLayout("text", (list, str), _convert_tokens),
        "fastcoref on text": RecordLayout("text", (str,), _convert_characters),
        "Label Studio": RecordLayout(
            "data", (dict,), lambda task, _, label_field: convert_task(task, label_field), "annotations", "predictions"
        ),
    }
)
"""The first layout that matches a record is used."""
