"""Documents of extreme sizes or with special characters, through training, prediction, scoring and HTML reports."""

import re
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest

from augment import Settings
from augment.translation import export_sentences, translate_corpus
from coref.batch import predict
from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.formats import read_corpus, write_corpus
from coref.metrics.scoring import score_files
from coref.training.run import train

FIXTURES = Path(__file__).parents[1] / "coref" / "fixtures"
MODEL = FIXTURES / "models-v1" / "end-to-end"
VECTORS = Path(__file__).parents[1] / "xlembed" / "fixtures" / "aligned-v1"
SPECIAL_WORDS = ["#", "_", "(", "|", "<b>", "=1+1", "[[", "10 000", ")", "&amp;"]
TINY_CONFIG = {
    "tune_thresholds": False,
    "network": {"width": 16, "dropout": 0.0, "subword_buckets": 64, "convolutions": 1, "max_span": 4},
    "phases": [{"epochs": 1}],
}


def build_document(id, sentences, spans=()):
    """Return a document with the word lists `sentences`, and one entity whose mentions are `spans`."""
    document = Document(id, style="conllu")
    for forms in sentences:
        document.sentences.append(Sentence(len(document.words), len(document.words) + len(forms)))
        document.words += map(Word, forms)
    document.entities = [Entity(f"{id}1", [Mention(start, end, start) for start, end in spans])] if spans else []
    return document


def read_forms(path):
    return [[word.form for word in document.words if not word.empty] for document in read_corpus(path)]


@pytest.fixture
def special_corpus(tmp_path):
    """A corpus in which each of `SPECIAL_WORDS` is a mention that starts a sentence."""
    sentences = [[word, "comprou", "um", "carro", "."] for word in SPECIAL_WORDS]
    spans = [(5 * index, 5 * index + 1) for index in range(len(SPECIAL_WORDS))]
    write_corpus([build_document("odd", sentences, spans)], tmp_path / "odd.conllu")
    return tmp_path / "odd.conllu"


def test_a_15000_word_document_is_not_truncated_in_training_or_prediction(tmp_path):
    story = [["Ana", "comprou", "um", "carro", "."], ["Ela", "vendeu", "o", "carro", "."]]
    sentences = [*story, *[["Choveu", "."] * 10] * 750, *story]
    long = build_document("long", sentences, [(0, 1), (15_015, 15_016)])
    short = [build_document("word", [["Ana"]]), build_document("mention", [["Ana"]], [(0, 1)])]

    def compute_loss(name, long_document):
        write_corpus([short[0], long_document, short[1]], corpus := tmp_path / f"{name}.conllu")
        dev = [("pt", FIXTURES / "stories.conllu")]
        return train([("pt", corpus)], tmp_path / name, dev=dev, vectors=VECTORS, config=TINY_CONFIG).history[0].loss

    assert compute_loss("whole", long) != compute_loss("without", build_document("long", sentences, [(0, 1)]))
    predict([tmp_path / "whole.conllu"], tmp_path / "out.conllu", lang="pt", model=MODEL)
    assert read_forms(tmp_path / "out.conllu") == read_forms(tmp_path / "whole.conllu")
    _, predicted, _ = read_corpus(tmp_path / "out.conllu")
    assert predicted.sentences[-1].start in [mention.start for _, mention in predicted.iter_mentions()]


def test_a_corpus_of_one_word_trains_predicts_and_scores(tmp_path):
    write_corpus([build_document("word", [["Ana"]], [(0, 1)])], corpus := tmp_path / "word.conllu")
    train([("pt", corpus)], tmp_path / "model", vectors=VECTORS, config=TINY_CONFIG)
    predict([corpus], tmp_path / "out.conllu", lang="pt", model=tmp_path / "model")
    assert read_forms(tmp_path / "out.conllu") == [["Ana"]]
    assert score_files(corpus, tmp_path / "out.conllu").conll == 0  # one mention makes no link


@pytest.mark.parametrize("mentions", ["gold", "predicted"])
@pytest.mark.parametrize("suffix", ["conllu", "conll", "jsonl", "tsv"])
def test_special_words_survive_prediction(special_corpus, tmp_path, suffix, mentions):
    predict([special_corpus], tmp_path / f"out.{suffix}", lang="pt", model=MODEL, mentions=mentions)
    assert read_forms(tmp_path / f"out.{suffix}") == read_forms(special_corpus)


def test_a_gold_span_in_two_entities_is_predicted_in_one(tmp_path):
    duplicated = build_document("d", [["Ana", "comprou", "um", "carro", "."], ["Ela", "vendeu", "."]], [(0, 1), (5, 6)])
    duplicated.entities.append(replace(duplicated.entities[0], id="d2"))
    write_corpus([duplicated], tmp_path / "twice.jsonl")
    predict([tmp_path / "twice.jsonl"], tmp_path / "out.jsonl", lang="pt", model=MODEL, mentions="gold")
    [predicted] = read_corpus(tmp_path / "out.jsonl")
    assert sorted((mention.start, mention.end) for _, mention in predicted.iter_mentions()) == [(0, 1), (5, 6)]


def test_a_missing_space_after_a_comma_is_restored_for_the_translator(tmp_path):
    write_corpus([build_document("d", [["mãe,sendo", "PIS/Pasep"]])], tmp_path / "d.conll")
    export_sentences(tmp_path / "d.conll", tmp_path / "sent.txt", "pt")
    assert (tmp_path / "sent.txt").read_text(encoding="utf-8") == "mãe, sendo PIS/Pasep\n"


def test_special_words_survive_translation_and_are_escaped_in_every_html_report(special_corpus, tmp_path):
    predict([special_corpus], tmp_path / "prediction.html", lang="pt", model=MODEL, mentions="gold")
    predict([special_corpus], tmp_path / "predicted.conllu", lang="pt", model=MODEL)
    score_files(special_corpus, tmp_path / "predicted.conllu", errors=tmp_path / "errors.html")
    settings = Settings("pt", "es", translator="lexicon", vectors=str(VECTORS))
    translate_corpus(special_corpus, tmp_path / "es.conllu", settings, report=tmp_path / "report.html")
    export_sentences(special_corpus, tmp_path / "sent.txt", "pt")
    exported_lines = (tmp_path / "sent.txt").read_text(encoding="utf-8").splitlines()
    assert [line.partition("comprou")[0].strip() for line in exported_lines] == SPECIAL_WORDS
    [translated] = read_corpus(tmp_path / "es.conllu")
    assert [sentence.text.partition("comprou")[0].strip() for sentence in translated.sentences] == SPECIAL_WORDS
    for name in ("prediction", "errors", "report"):
        page = (tmp_path / f"{name}.html").read_text(encoding="utf-8").partition("<body")[2]
        visible_text = unescape(re.sub(r"<(sub|sup)\b.*?</\1>|<[^>]*>", "", page))
        assert [word for word in SPECIAL_WORDS if not re.search(f"{re.escape(word)} ?comprou", visible_text)] == [], (
            name
        )
