"""The check shared by all readers: a field, column or layer with coreference labels is read or named in an error."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Literal

from coref.corpus.limits import FormatError, truncate_repr

type LabelSet = Literal["gold", "predicted"]

LABEL_FIELD_NAME = re.compile(r"corr?ef|cluster|ana(ph|f)or|antecedent|(\b|_)chains\b", re.IGNORECASE)
"""Matches the name of a field or layer that is likely to contain coreference labels."""
BRACKET_LABEL = re.compile(r"(?:\(\d+\)?|\d+\))(?:\|?(?:\(\d+\)?|\d+\)))*+")
"""Matches a cell of coreference brackets with numeric ids, such as `(1|(2)`."""

_IDENTITY_RELATION = re.compile(r"corr?ef|ident|same|refer|ana(ph|f|$)|cata|appos|pred$|disc$", re.IGNORECASE)
_NON_IDENTITY_RELATION = re.compile(r"bridg|split|part|subset|member|associ|^(non?|near)\b", re.IGNORECASE)


def select_label_field(has_labels: Mapping[str, bool], gold: str, predicted: str, requested: LabelSet | None) -> str:
    """Return which of the fields `gold` and `predicted` to read.

    `has_labels` maps each field that is present to whether it is non-empty. If both are present, the `requested` one
    is selected, else the non-empty one. Raises `FormatError` if both are non-empty and `requested` is None.
    """
    if gold not in has_labels or predicted not in has_labels:
        return predicted if predicted in has_labels else gold
    if requested is not None:
        return gold if requested == "gold" else predicted
    if has_labels[gold] and has_labels[predicted]:
        raise FormatError(
            f"found gold labels in {gold!r} and predicted labels in {predicted!r}; "
            "select one with coref convert --labels gold or --labels predicted"
        )
    return predicted if has_labels[predicted] else gold


def reject_unread_labels(kind: str, names: Iterable[str], hint: str) -> None:
    """Raise `FormatError` with `hint` if there are any `names` of unread label fields, of a `kind` such as `column`."""
    for name in names:
        raise FormatError(f"{kind} {truncate_repr(name)} appears to contain coreference labels but is not read; {hint}")


def is_identity_relation(relation_type: str) -> bool | None:
    """Return whether an annotation tool's `relation_type` links coreferent mentions, or None if it is unknown."""
    if _NON_IDENTITY_RELATION.search(relation_type):
        return False
    return True if _IDENTITY_RELATION.search(relation_type) else None


def group_linked_items[T: Hashable](items: Iterable[T], links: Iterable[tuple[T, T]]) -> list[list[T]]:
    """Return the connected components of `items` under `links`, in the order of `items`."""
    parents = {item: item for item in items}

    def find_root(item: T) -> T:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for source, target in links:
        parents[find_root(source)] = find_root(target)
    components: dict[T, list[T]] = {}
    for item in parents:
        components.setdefault(find_root(item), []).append(item)
    return list(components.values())
