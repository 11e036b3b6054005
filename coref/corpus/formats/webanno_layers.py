"""The annotation layers of WebAnno TSV 3: chain layers, and span layers linked by a relation layer."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from coref.corpus.formats.labels import LABEL_FIELD_NAME, group_linked_items, is_identity_relation, reject_unread_labels
from coref.corpus.limits import FormatError, check_nesting_depth, truncate_repr

CONTROL_CHARACTERS = {"t": "\t", "n": "\n", "f": "\f", "r": "\r", "b": "\b"}
"""The control character that each letter denotes after a backslash."""

_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_STACKED_VALUE = re.compile(r"(?:\\.|[^|\\])+")
_CHAIN_LINK = re.compile(r"(.*)->(\d+)-(\d+)")
_VALUE_WITH_ID = re.compile(r"(.*)\[(\d+)\]")
_RELATION_SOURCE = re.compile(r"(\d+-\d+(?:\.\d+)?)(?:\[(\d+)_(\d+)\])?")
_BUILT_IN_PREFIX = "de.tudarmstadt.ukp.dkpro."


def unescape_text(text: str) -> str:
    """Return `text` with its backslash escapes decoded."""
    if "\\" not in text:
        return text
    return _ESCAPED.sub(lambda match: CONTROL_CHARACTERS.get(match[1], match[1]), text)


@dataclass(slots=True, eq=False)
class Annotation:
    """A mention, as a character range. It is a zero mention if the range is empty."""

    start: int
    end: int
    sentence_index: int
    attributes: dict[str, str]


@dataclass(slots=True)
class _SpanLayer:
    columns: list[int]
    annotations: dict[str, Annotation] = field(default_factory=dict)
    """By disambiguation id, or by row ID for an annotation without one."""


@dataclass(slots=True)
class _RelationLayer:
    base_layer: str
    source_column: int
    type_column: int | None
    relations: list[tuple[str, str, str]] = field(default_factory=list)
    """The source key, the target key and the type of each relation."""


class LayerReader:
    """Collects the mentions and links in the annotation columns of one file."""

    def __init__(self) -> None:
        self.column_count = 3
        self.skipped: list[str] = []
        """The names of the layers and relation types that are not read."""
        self._chain_columns: list[tuple[int, int]] = []  # the relation and type columns of each chain layer
        self._chain_links: dict[tuple[str, str], Annotation] = {}
        self._span_columns: dict[str, list[int]] = {}
        self._span_layers: dict[str, _SpanLayer] = {}  # those that a custom relation layer links
        self._relation_layers: dict[str, _RelationLayer] = {}
        self._other_layers: list[str] = []

    def declare_layer(self, kind: str, declaration: str) -> None:
        """Parse the `declaration` of a layer of `kind` `T_SP`, `T_RL` or `T_CH`."""
        name, *features = declaration.strip().rstrip("|").split("|")
        columns = range(self.column_count, self.column_count + max(len(features), 1))
        self.column_count = columns.stop
        if kind == "T_CH" and {"referenceRelation", "referenceType"} <= set(features):
            self._chain_columns.append(
                (columns[features.index("referenceRelation")], columns[features.index("referenceType")])
            )
            return
        self._other_layers.append(name)
        if kind == "T_SP":
            # A slot feature has a `ROLE_` column and a target column, whose ids are those of other annotations.
            slot_columns = {
                *(index, index + 1) for index, feature in enumerate(features) if feature.startswith("ROLE_")
            }
            self._span_columns[name] = [column for index, column in enumerate(columns) if index not in slot_columns]
        base_layer = features[-1].removeprefix("BT_") if features else ""
        if kind == "T_RL" and base_layer in self._span_columns and not name.startswith(_BUILT_IN_PREFIX):
            self._span_layers[base_layer] = _SpanLayer(self._span_columns[base_layer])
            self._relation_layers[name] = _RelationLayer(base_layer, columns[-1], columns[0] if features[1:] else None)

    def read_row(self, cells: list[str], span: tuple[int, int], sentence_index: int) -> bool:
        """Parse the `cells` of the row for the characters `span`, and return whether they contain a mention.

        Raises `FormatError` if a cell is invalid.
        """
        has_mention = False
        for layer_index, (relation_column, type_column) in enumerate(self._chain_columns):
            if cells[relation_column].strip() != "_":
                has_mention = True
                prefix = f"e{layer_index}." if layer_index else "e"
                self._read_chain_links(cells[relation_column], cells[type_column], prefix, span, sentence_index)
        if self._relation_layers:
            for span_layer in self._span_layers.values():
                has_mention |= _read_spans(span_layer, cells, span, sentence_index)
            for relation_layer in self._relation_layers.values():
                _read_relations(relation_layer, cells)
        return has_mention

    def build_entities(self) -> dict[str, list[Annotation]]:
        """Return the mentions of each entity id, and fill `skipped`.

        Raises `FormatError` if a relation has no endpoint, or if the file has custom layers but none is read.
        """
        entities: defaultdict[str, list[Annotation]] = defaultdict(list)
        for (id, _), annotation in self._chain_links.items():
            entities[id].append(annotation)
        read_layers: set[str] = set()
        links: dict[str, list[tuple[str, str]]] = {}
        for name, layer in self._relation_layers.items():
            is_identity = {relation_type: is_identity_relation(relation_type) for *_, relation_type in layer.relations}
            # In a layer that is named for coreference, an unknown type such as `pronominal` is a subtype of identity.
            is_coreference_layer = bool(LABEL_FIELD_NAME.search(_get_short_name(name)))
            if is_coreference_layer or any(is_identity.values()):
                read_layers |= {name, layer.base_layer}
                accepted = {
                    key for key, value in is_identity.items() if value or (value is None and is_coreference_layer)
                }
                self.skipped += [f"{key} relations" for key in is_identity if key not in accepted]
                links.setdefault(layer.base_layer, []).extend(
                    (source, target) for source, target, relation_type in layer.relations if relation_type in accepted
                )
        for name, layer_links in links.items():
            annotations = self._span_layers[name].annotations
            if unknown_keys := {*link for link in layer_links} - annotations.keys():
                raise FormatError(f"a relation refers to {min(unknown_keys)}, which is not in {_get_short_name(name)}")
            for component in group_linked_items(annotations, layer_links):
                entities[f"r{len(entities) + 1}"] = [annotations[key] for key in component]
        unread_layers = [name for name in self._other_layers if name not in read_layers]
        if not self._chain_columns and not read_layers:
            reject_unread_labels(
                "layer",
                (_get_short_name(name) for name in reversed(unread_layers) if not name.startswith(_BUILT_IN_PREFIX)),
                "annotate in a chain layer, or in a relation layer named Coreference",
            )
        self.skipped += map(_get_short_name, unread_layers)
        return entities

    def _read_chain_links(
        self, relation_cell: str, type_cell: str, prefix: str, span: tuple[int, int], sentence_index: int
    ) -> None:
        types = _split_stacked_values(type_cell)
        for index, value in enumerate(_split_stacked_values(relation_cell)):
            if not (link := _CHAIN_LINK.fullmatch(value)):
                raise FormatError(
                    f"expected a link such as *->1-2, not {truncate_repr(value)}; check the header's columns"
                )
            if annotation := self._chain_links.get(key := (prefix + link[2], link[3])):
                _extend_annotation(annotation, span)
            else:
                entity_type = _VALUE_WITH_ID.fullmatch(types[index]) if index < len(types) else None
                attributes = _build_attributes(etype=entity_type[1] if entity_type else "*", relation=link[1])
                self._chain_links[key] = Annotation(*span, sentence_index, attributes)


def _read_spans(layer: _SpanLayer, cells: list[str], span: tuple[int, int], sentence_index: int) -> bool:
    """Add the annotations of `layer` in a row's `cells`, and return whether there are any."""
    has_annotation = False
    for column in layer.columns:
        for value in _split_stacked_values(cells[column]):
            has_annotation = True
            label, key = match.groups() if (match := _VALUE_WITH_ID.fullmatch(value)) else (value, cells[0])
            if annotation := layer.annotations.get(key):
                _extend_annotation(annotation, span)
            else:
                attributes = _build_attributes(etype=label) if column == layer.columns[0] else {}
                layer.annotations[key] = Annotation(*span, sentence_index, attributes)
    return has_annotation


def _read_relations(layer: _RelationLayer, cells: list[str]) -> None:
    """Add the relations of `layer` whose target starts in the row `cells`."""
    types = [] if layer.type_column is None else _split_stacked_values(cells[layer.type_column])
    for index, value in enumerate(_split_stacked_values(cells[layer.source_column])):
        if not (match := _RELATION_SOURCE.fullmatch(value)):
            raise FormatError(f"expected a relation source such as 2-3[6_1], not {truncate_repr(value)}")
        source_row, source_id, target_id = match.groups("0")
        source, target = source_row if source_id == "0" else source_id, cells[0] if target_id == "0" else target_id
        layer.relations.append((source, target, unescape_text(types[index]) if index < len(types) else "*"))


def _split_stacked_values(cell: str) -> list[str]:
    values = [] if (cell := cell.strip()) == "_" else _STACKED_VALUE.findall(cell)
    check_nesting_depth(len(values))
    return values


def _extend_annotation(annotation: Annotation, span: tuple[int, int]) -> None:
    annotation.start, annotation.end = min(annotation.start, span[0]), max(annotation.end, span[1])


def _build_attributes(**labels: str) -> dict[str, str]:
    return {name: unescape_text(label) for name, label in labels.items() if label not in ("*", "")}


def _get_short_name(layer_name: str) -> str:
    return layer_name.rpartition(".")[2]
