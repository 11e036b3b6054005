import logging
import random

import pytest

from coref.corpus.document import Document
from coref.corpus.formats import read_corpus, write_corpus
from coref.corpus.offsets import TextOffsets
from coref.corpus.raw_text import read_raw
from coref.text.language import load_language
from xlembed.common.errors import UserError

RAW = "  Título\r\n\r\nA Maria 😊 foi à casa do João.\tEla\ndisse-lhe: «adoro-o»…  \n\nFim"


def get_label_indices(document):
    return sorted(sorted(list(mention.indices) for mention in entity.mentions) for entity in document.entities)


@pytest.mark.parametrize(
    "name",
    [
        "ancora-es/dev.conllu",
        "ancora-es/test.conllu",
        "other-corpora/en_gum-corefud-dev.conllu",
        "other-corpora/en_litbank-corefud-dev.conllu",
        "corref-pt/dev.conll",
        "corref-pt/test.conll",
    ],
)
def test_a_real_corpus_round_trips_byte_for_byte(data, tmp_path, name):
    copy = tmp_path / name
    assert not write_corpus(read_corpus(data / name), copy)
    assert copy.read_bytes() == (data / name).read_bytes()


@pytest.mark.parametrize("name", ["other-corpora/en_gum-corefud-dev.conllu", "corref-pt/test.conll"])
def test_json_lines_round_trips_a_real_corpus(data, round_trip, name):
    documents = list(read_corpus(data / name))
    assert round_trip(documents, "jsonl") == (documents, {})


def test_corref_pt_keeps_its_columns_through_conllu(data, round_trip):
    documents = list(read_corpus(data / "corref-pt/dev.conll"))
    restored, _ = round_trip(round_trip(documents, "conllu")[0], "conll")
    assert [document.words for document in restored] == [document.words for document in documents]
    assert list(map(get_label_indices, restored)) == list(map(get_label_indices, documents))


def test_json_lines_round_trips_any_document(round_trip, generate_document):
    documents = [generate_document(seed, all_features=True) for seed in range(300)]
    assert round_trip(documents, "jsonl") == (documents, {})


def test_conllu_round_trips_any_document_or_counts_omissions(round_trip, generate_document):
    lossless_count = 0
    for seed in range(300):
        document = generate_document(seed, all_features=True)
        [restored], omitted = round_trip([document], "conllu")
        assert (restored.id, restored.style, restored.words) == (document.id, document.style, document.words)
        assert restored.sentences == document.sentences
        restored_mentions, original = (
            [(entity.id, mention) for entity, mention in item.iter_mentions()] for item in (restored, document)
        )
        assert all(mention in original for mention in restored_mentions)
        assert len(original) - len(restored_mentions) == omitted.total()
        lossless_count += not omitted
    assert lossless_count > 250


def test_udapi_reads_the_same_mentions_without_warnings(tmp_path, generate_document, caplog):
    udapi = pytest.importorskip("udapi")
    documents = [generate_document(seed % 150, all_features=True) for seed in range(300)]  # each id occurs twice
    write_corpus([documents[0], Document("empty"), *documents[1:]], tmp_path / "out.conllu")
    caplog.clear()
    with caplog.at_level(logging.WARNING):
        udapi_document = udapi.Document(str(tmp_path / "out.conllu"))
        actual = sorted(
            sorted(([word.form for word in mention.words], mention.head.form) for mention in entity.mentions)
            for entity in udapi_document.coref_entities
        )
    assert not caplog.records
    assert actual == sorted(
        sorted(
            ([item.words[index].form for index in mention.indices], item.words[mention.head].form)
            for mention in entity.mentions
        )
        for item in read_corpus(tmp_path / "out.conllu")
        for entity in item.entities
    )


@pytest.mark.parametrize("suffix", ["conll", "tsv"])
def test_span_formats_round_trip_words_spans_style_and_incomplete_sentences(round_trip, generate_document, suffix):
    for seed in range(200):
        document = generate_document(seed, all_features=False)
        [restored], omitted = round_trip([document], suffix)
        assert [word.form for word in restored.words] == [word.form for word in document.words]
        assert restored.style == document.style
        assert [(item.end, item.incomplete) for item in restored.sentences] == [
            (item.end, item.incomplete) for item in document.sentences
        ]
        crossing = omitted["mentions that cross others of their entity"]
        assert len(list(restored.iter_mentions())) + crossing == len(list(document.iter_mentions()))
        assert crossing or get_label_indices(restored) == get_label_indices(document)


@pytest.mark.parametrize("suffix", ["conllu", "jsonl"])
@pytest.mark.parametrize("text", [RAW, "", " \n", "Sim"])
def test_raw_text_and_offsets_survive(round_trip, suffix, text):
    document = read_raw(text, load_language("pt"), "raw")
    [restored], _ = round_trip([document], suffix)
    assert (restored.text, restored.words, restored.sentences) == (text, document.words, document.sentences)


@pytest.mark.parametrize("suffix", ["conllu", "conll", "jsonl", "tsv"])
def test_corrupted_file_yields_a_one_line_error_or_valid_documents(tmp_path, generate_document, suffix):
    rng, path = random.Random(0), tmp_path / f"damaged.{suffix}"
    fragments = [*'()[]|-_=.:,#/"{}\\\t\n 0129²', "", "\n\n", "99999999999", "null", "-1", "[1/2]", "Entity=", "1-2\t"]
    outcomes = []
    for seed in range(200):
        write_corpus([generate_document(seed, all_features=True)], path)
        text = path.read_text()
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(text) + 1)
            text = text[:index] + rng.choice(fragments) + text[index + rng.choice([0, 1, 1, 2, 30]) :]
        path.write_text(text)
        try:
            documents = list(read_corpus(path, language="pt"))
        except UserError as error:
            assert str(error).startswith(f"{path}:") and "\n" not in str(error)
            outcomes.append("refused")
            continue
        outcomes.append("read")
        for document in documents:
            text_offsets = TextOffsets.from_document(document)
            assert all(0 <= start <= end <= len(text_offsets.text) for start, end in text_offsets.offsets)
        for other in ("conllu", "conll", "jsonl"):
            write_corpus(documents, tmp_path / f"out.{other}")
            assert len(list(read_corpus(tmp_path / f"out.{other}"))) == len(documents)
        write_corpus(documents[:1], tmp_path / "out.tsv")
        assert len(list(read_corpus(tmp_path / "out.tsv"))) == 1
    assert {"read", "refused"} == set(outcomes)
