"""The JSON layouts of e2e-coref, wl-coref, fastcoref and Label Studio, and the check for unread labels."""

import json

import pytest

from xlembed.common.errors import UserError

TEXT = "O Rui trouxe pão. Ele riu."
SENTENCES = [["O", "Rui", "trouxe", "pão", "."], ["Ele", "riu", "."]]
TOKENS = [*sentence for sentence in SENTENCES]
INCLUSIVE, EXCLUSIVE, CHARACTERS = [[[0, 1], [5, 5]]], [[[0, 2], [5, 6]]], [[[0, 5], [18, 21]]]
SUBTOKENS = {
    "sentences": [
        ["[CLS]", "O", "Ru", "##i", "tro", "##uxe", "pão", ".", "[SEP]"],
        ["[CLS]", "Ele", "riu", ".", "[SEP]"],
    ],
    "sentence_map": [0] * 8 + [1] * 5 + [2],
    "clusters": [[[1, 3], [10, 10]]],
}
SUBTOKEN_MAP = [0, 0, 1, 1, 2, 2, 3, 4, 4, 4, 5, 6, 7, 7]


def build_region(id, start, end, label="Mention"):
    return {
        "id": id,
        "type": "labels",
        "value": {"start": start, "end": end, "text": TEXT[start:end], "labels": [label]},
    }


def build_task(*results, **fields):
    return {"data": {"text": TEXT}, "annotations": [{"result": list(results)}], "predictions": [], **fields}


REGIONS = [build_region("a", 0, 5), build_region("b", 18, 21)]
RELATION = {"type": "relation", "from_id": "b", "to_id": "a", "direction": "right"}
RECORDS = {
    "e2e-coref": {"doc_key": "k", "sentences": SENTENCES, "clusters": INCLUSIVE, "ner": [[0, 1, "PERSON"]]},
    "e2e-coref on unlabelled input": {"sentences": SENTENCES, "clusters": [[]], "predicted_clusters": INCLUSIVE},
    "subtokens": SUBTOKENS | {"subtoken_map": SUBTOKEN_MAP},
    "subtokens without a map": SUBTOKENS,
    "subtokens and words": SUBTOKENS
    | {"sentences": [["[CLS]", *["[UNK]"] * 7, "[SEP]"], SUBTOKENS["sentences"][1]]}
    | {"subtoken_map": SUBTOKEN_MAP, "tokens": TOKENS},
    "wl-coref data": {"cased_words": TOKENS, "sent_id": [0] * 5 + [1] * 3, "clusters": EXCLUSIVE},
    "wl-coref output": {"cased_words": TOKENS, "span_clusters": EXCLUSIVE, "word_clusters": [[1, 5]]},
    "fastcoref data": {"text": TEXT, "tokens": TOKENS, "clusters": INCLUSIVE},
    "fastcoref on tokens": {"text": TOKENS, "clusters": EXCLUSIVE, "clusters_strings": [[["O", "Rui"], ["Ele"]]]},
    "fastcoref on text": {"text": TEXT, "clusters": CHARACTERS, "clusters_strings": [["O Rui", "Ele"]]},
    "Label Studio": build_task(*REGIONS, RELATION, predictions=[41]),
    "Label Studio with a typed relation": build_task(*REGIONS, RELATION | {"labels": ["Coreference"]}),
    "Label Studio with numbered labels": build_task(build_region("a", 0, 5, "E1"), build_region("b", 18, 21, "E1")),
    "Label Studio with a skipped annotation": build_task(
        annotations=[{"result": [], "was_cancelled": True}, {"result": [*REGIONS, RELATION]}], data={"body": TEXT}
    ),
}


@pytest.mark.parametrize("name", RECORDS)
def test_layout_yields_words_sentences_and_entities(read_saved, get_chains, round_trip, name):
    [document] = read_saved(json.dumps(RECORDS[name]), "a.jsonl", language="pt")
    assert [word.form for word in document.words] == TOKENS
    assert [sentence.end for sentence in document.sentences] == [5, 8]
    assert get_chains(document) == [["O Rui", "Ele"]]
    assert round_trip([document], "jsonl")[0][0].entities == document.entities


def test_id_speakers_and_other_fields_are_read(read_saved):
    record = {"doc_key": "k", "sentences": SENTENCES, "speakers": [["Eva"] * 5, ["-"] * 3], "genre": "nw"}
    [document] = read_saved(json.dumps(record), "a.jsonl")
    assert (document.id, document.record["genre"]) == ("k", "nw")
    assert [sentence.speaker for sentence in document.sentences] == ["Eva", None]


@pytest.mark.parametrize(
    "record",
    [
        {"sentences": SENTENCES, "clusters": INCLUSIVE, "predicted_clusters": [[[3, 3]]]},
        {"cased_words": TOKENS, "clusters": EXCLUSIVE, "span_clusters": [[[3, 4]]]},
        build_task(*REGIONS, RELATION, predictions=[{"result": [build_region("c", 13, 16)]}]),
    ],
    ids=["e2e-coref", "wl-coref", "Label Studio"],
)
def test_gold_and_predicted_labels_require_a_selection(read_saved, get_chains, round_trip, record):
    def read_labels(labels):
        return read_saved(json.dumps(record), "a.jsonl", language="pt", labels=labels)

    assert get_chains(read_labels("gold")[0]) == [["O Rui", "Ele"]]
    assert get_chains(read_labels("predicted")[0]) == [["pão"]]
    assert not {"clusters", "predicted_clusters", "span_clusters"} & read_labels("gold")[0].record.keys()
    with pytest.raises(UserError, match=r"a\.jsonl:1: found gold labels in .* --labels"):
        read_labels(None)


def test_an_empty_prediction_is_not_replaced_by_the_gold_labels(read_saved):
    line = json.dumps({"sentences": SENTENCES, "clusters": INCLUSIVE, "predicted_clusters": []})
    assert read_saved(line, "a.jsonl", labels="predicted")[0].entities == []
    with pytest.raises(UserError, match="task has no predictions"):
        read_saved(json.dumps(build_task(*REGIONS)), "a.jsonl", language="pt", labels="predicted")


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_export_is_read(read_saved, get_chains, indent):
    tasks = [build_task(*REGIONS, RELATION, id=7), build_task(*REGIONS, RELATION | {"labels": ["bridging"]}, id=8)]
    first, second = read_saved(json.dumps(tasks, indent=indent), "export.json", language="pt")
    assert (first.id, get_chains(first), get_chains(second)) == ("7", [["O Rui", "Ele"]], [["Ele"], ["O Rui"]])
    with pytest.raises(UserError, match=r"export\.json: array item 3: "):
        read_saved(json.dumps([*tasks, {}], indent=indent), "export.json", language="pt")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT, "coref": [{"start": 0, "end": 5}]}, "field 'coref' appears to contain coreference labels"),
        ({"text": TEXT, "output": CHARACTERS}, "field 'output' appears"),
        ({"sentences": SENTENCES, "clusters": INCLUSIVE, "pred_clusters": INCLUSIVE}, "field 'pred_clusters' appears"),
        ({"sentences": SENTENCES, "mention_clusters": [[[0, 0, 2]]]}, "field 'mention_clusters' appears"),
        ({"text": TEXT, "entities": [], "clusters": CHARACTERS}, "field 'clusters' appears"),
        ({"tokens": TOKENS, "clusters": [[[0, 8]]]}, "a mention in 'clusters' must be .* from 0 to 7"),
        (SUBTOKENS | {"subtoken_map": [0]}, "'subtoken_map' has 1 items; expected 14"),
        (build_task(*REGIONS, RELATION | {"labels": ["employs"]}), "relation 'employs' appears"),
        (build_task(REGIONS[0], RELATION), "a relation refers to 'b'"),
        (build_task(annotations=[{"result": []}] * 2), "task has 2 annotations"),
        (build_task(*REGIONS, data={"text": "😊" + TEXT}), "not bytes or UTF-16 units"),
    ],
    ids=range(11),
)
def test_unread_or_invalid_labels_are_named_in_an_error(read_saved, record, message):
    with pytest.raises(UserError, match=rf"a\.jsonl:1: .*{message}"):
        read_saved(json.dumps(record), "a.jsonl", language="pt")


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"tokens": TOKENS},
        {"tokens": 8},
        {"cluster": 3},
        {"clusters": [3, 5]},
        {"data": {"a": "b"}},
        {"box": [[1, 2]]},
    ],
    ids=str,
)
def test_a_raw_text_record_keeps_its_other_fields(read_saved, fields):
    [document] = read_saved(json.dumps({"id": "a", "text": TEXT, **fields}), "a.jsonl", language="pt")
    assert (document.id, document.text, document.entities, document.record) == ("a", TEXT, [], fields)


@pytest.mark.parametrize("name", RECORDS)
def test_corrupted_file_yields_a_one_line_error_or_valid_documents(check_corruptions, name):
    check_corruptions(json.dumps(RECORDS[name]), "a.jsonl")
