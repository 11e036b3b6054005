import json
import pickle

import pytest

from coref.corpus.formats import write_corpus
from coref.corpus.formats.jsonl_writer import build_record
from xlembed.common.errors import UserError

TEXT = "😊 A Maria gosta do carro dela."


def format_record(*mentions, **others):
    return json.dumps({"text": TEXT, "entities": [{"mentions": list(mentions)}], **others})


def test_character_offsets_suffice(read_saved, get_chains):
    line = format_record({"start": 2, "end": 9, "text": "A Maria"}, {"start": 26.0, "end": 29.0})
    [document] = read_saved(line, "a.jsonl", language="pt")
    assert get_chains(document) == [["A Maria", "ela"]]
    assert [(mention["start"], mention["end"]) for mention in build_record(document)["entities"][0]["mentions"]] == [
        (2, 9),
        (26, 29),
    ]


def test_a_mention_inside_a_word_widens_with_a_warning(read_saved, get_chains, caplog):
    assert get_chains(read_saved(format_record({"start": 5, "end": 7}), "a.jsonl", language="pt")[0]) == [["Maria"]]
    assert "widened 1 mentions" in caplog.text


def test_mentions_of_a_corpus_get_offsets_in_the_reconstructed_text(build_document):
    record = build_record(build_document("Ana veio", "∅ Cantou", entities=[[(0, 1), (2, 3)]]))
    assert record["text"] == "Ana veio\nCantou"
    assert [(mention["start"], mention["end"]) for mention in record["entities"][0]["mentions"]] == [(0, 3), (9, 9)]


def test_other_fields_of_a_record_are_kept_despite_name_conflicts(read_saved, round_trip):
    original = {"id": 7, "body": "Ana veio.", "text": "a title", "entities": {"urls": []}, "score": 0.5, "tags": None}
    [document] = read_saved(json.dumps(original), "a.jsonl", language="pt", text_field="body")
    record = build_record(document)
    assert {key: record[key] for key in ("id", "body", "score", "tags", "text")} == {
        "id": 7,
        "body": "Ana veio.",
        "score": 0.5,
        "tags": None,
        "text": "Ana veio.",
    }
    assert (record["input_text"], record["input_entities"]) == ("a title", {"urls": []})
    assert build_record(round_trip([document], "jsonl")[0][0]) == record


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "invalid JSON"),
        ("[" * 100_000, "invalid JSON"),
        ("[]", "expected a JSON object"),
        ('{"body": "a"}', "--text-field"),
        ('{"text": 3}', "'text' must be a string"),
        ('{"text": "\\ud83d"}', "unpaired surrogate"),
        (format_record({"start": 3, "end": 10, "text": "A Maria"}), "not bytes or UTF-16 units"),
        (format_record({"start": 2, "end": 99}), "from 0 to 30"),
        (format_record({"start": 1, "end": 2}), "contains no word"),
        (format_record({"start": 2, "end": 9, "words": [0, 1]}), "conflicting 'words'"),
        (format_record({"start": 2, "end": 9, "head": 7}), "head 7 is outside its mention"),
        (format_record({"start": 2, "end": 9, "confidence": 80}), "from 0 to 1"),
    ],
    ids=range(12),
)
def test_invalid_input_error_names_the_line_and_the_fix(read_saved, line, message):
    with pytest.raises(UserError, match=rf"a\.jsonl:3: .*{message}"):
        read_saved(f"{format_record()}\n\n{line}\n", "a.jsonl", language="pt")


def test_numbers_in_other_fields_keep_their_source_text(read_saved, tmp_path):
    fields = '"price": 1234567890.123456789012, "n": 12345678901234567890, "more": {"a": [1e400, 1.10, 0.5, "1.0"]}'
    documents = read_saved(f'{{"text": "Oi.", {fields}}}', "a.jsonl", language="pt")
    assert documents[0].record["more"]["a"][1] == 1.1
    write_corpus(pickle.loads(pickle.dumps(documents)), tmp_path / "b.jsonl")
    assert fields in (tmp_path / "b.jsonl").read_text()


def test_a_confidence_may_have_trailing_zeros(read_saved):
    line = format_record({"start": 2, "end": 9, "confidence": 0.25}).replace("0.25", "0.250")
    assert read_saved(line, "a.jsonl", language="pt")[0].entities[0].mentions[0].confidence == 0.25
