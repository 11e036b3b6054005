"""Conversion of a Label Studio task, in which relations link labelled regions, to this project's record layout."""

from collections import defaultdict
from itertools import pairwise

from coref.corpus.formats.json_records import Record, get_field, get_list, parse_range
from coref.corpus.formats.labels import group_linked_items, is_identity_relation, reject_unread_labels
from coref.corpus.limits import FormatError, truncate_repr


def convert_task(task: Record, label_field: str) -> Record:
    """Return the `text` and `entities` of `task`, from its `label_field`: `annotations` or `predictions`.

    Regions are coreferent if a relation links them or they share a numbered label such as `Entity 3`. Raises
    `FormatError` if the task is invalid or ambiguous.
    """
    text = _get_text(task["data"])
    mentions: dict[str, Record] = {}
    regions_by_label: defaultdict[str, list[str]] = defaultdict(list)
    links = []
    for index, result in enumerate(_select_results(task, label_field)):
        if result.get("type") == "labels":
            value, region_id = get_field(result, "value", dict), get_field(result, "id", str, str(index))
            mentions[region_id] = _convert_region(value, text)
            for label in get_list(value, "labels", str):
                if label[-1:].isdecimal():
                    regions_by_label[label].append(region_id)
        elif result.get("type") == "relation" and _links_coreferent_regions(result):
            links.append((get_field(result, "from_id", str), get_field(result, "to_id", str)))
    if unknown_ids := {*link for link in links} - mentions.keys():
        raise FormatError(f"a relation refers to {truncate_repr(min(unknown_ids))}, which is not a labelled region")
    links += [*pairwise(region_ids) for region_ids in regions_by_label.values()]
    components = group_linked_items(mentions, links)
    return {"text": text, "entities": [{"mentions": [mentions[id] for id in component]} for component in components]}


def _get_text(data: Record) -> str:
    names = [name for name, value in data.items() if type(value) is str]
    if "text" not in names and len(names) != 1:
        raise FormatError(f"expected one string field in 'data', found {len(names)}; rename the text field to 'text'")
    return get_field(data, "text" if "text" in names else names[0], str)


def _select_results(task: Record, label_field: str) -> list[Record]:
    # An export may list predictions by their integer ids only.
    candidates = [item for item in get_field(task, label_field, list, []) if type(item) is dict]
    if label_field == "predictions" and not candidates and task.get("annotations"):
        raise FormatError("task has no predictions; to score its annotations, run coref convert on the file first")
    candidates = [item for item in candidates if not item.get("was_cancelled")]
    candidates = [item for item in candidates if item.get("ground_truth")] or candidates
    if len(candidates) > 1:
        raise FormatError(f"task has {len(candidates)} {label_field}; keep one, or mark one as the ground truth")
    return get_list(candidates[0], "result", dict) if candidates else []


def _convert_region(value: Record, text: str) -> Record:
    start, end = parse_range([value.get("start"), value.get("end")], "a region's 'start' and 'end'", 0, len(text))
    region_text = get_field(value, "text", str, text[start:end])
    # Label Studio writes a line break in a region's text as `\n`. Any other difference indicates wrong offsets.
    if region_text.replace("\\n", "\n").split() == text[start:end].replace("\\n", "\n").split():
        region_text = text[start:end]
    return {"start": start, "end": end, "text": region_text}


def _links_coreferent_regions(relation: Record) -> bool:
    is_identity = {label: is_identity_relation(label) for label in get_list(relation, "labels", str)}
    unknown_labels = (label for label, value in is_identity.items() if value is None)
    reject_unread_labels("relation", unknown_labels, "rename it to 'coreference' or remove it")
    return not is_identity or any(is_identity.values())
