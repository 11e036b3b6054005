import json

import numpy as np
import pytest
import safetensors.torch
import torch

from coref.corpus.plain import strip_annotations
from coref.corpus.raw_text import read_raw
from coref.corpus.view import Span, build_view
from coref.encoders.sentences import SentenceEncoder
from coref.inference.predictor import Predictor
from coref.models.modules.mention_context import get_mention_texts
from coref.models.packing import PackedBatch
from coref.text.language import load_language
from coref.training.data import Corpus
from coref.training.vocabulary import select_training_vectors
from xlembed.alignment import AlignedLanguage, Alignment
from xlembed.common.errors import UserError
from xlembed.vectors import Vectors

THREE_EPOCHS = {"phases": [{"epochs": 3, "learning_rate": 0.01}]}


def test_the_thesis_keeps_only_training_words_and_the_source_vector_of_a_shared_one():
    def make_language(code, words, value):
        vectors = Vectors(words, np.full((len(words), 2), value, np.float32))
        return AlignedLanguage(
            code, vectors, np.zeros(len(words)), np.zeros((len(words), 1), int), np.zeros((len(words), 1))
        )

    def make_corpus(code, text):
        return Corpus(load_language(code), "", "text", [read_raw(text, load_language(code))])

    alignment = Alignment(
        make_language("es", ["casa", "perro", "mesa"], 1), make_language("pt", ["casa", "cão", "mesa", "rua"], 2), {}
    )
    kept = select_training_vectors(
        alignment, [make_corpus("pt", "Casa cão mesa nada"), make_corpus("es", "casa perro")]
    )
    assert dict(zip(kept.words, kept.matrix[:, 0], strict=True)) == {"casa": 1, "perro": 1, "cão": 2, "mesa": 2}


def test_the_thesis_preset_trains_a_ranker_that_learns(toy, tmp_path):
    toy.train(tmp_path / "model", THREE_EPOCHS, preset="thesis")
    assert not Predictor.load(tmp_path / "model").metadata.network.extra_features
    assert toy.compute_conll(tmp_path / "model") > 90


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    """A spaCy pipeline that tags the toy's words by rule, beside a parser that has learnt nothing."""
    spacy = pytest.importorskip("spacy")
    pipeline = spacy.blank("pt")
    pipeline.meta["name"] = "toy"
    pipeline.add_pipe("parser").add_label("dep")
    pipeline.add_pipe("morphologizer").add_label("POS=X")
    pipeline.initialize()
    ruler = pipeline.add_pipe("attribute_ruler")
    ruler.add([[{"IS_TITLE": True}]], {"POS": "PRON", "MORPH": "PronType=Prs"})
    directory = tmp_path_factory.mktemp("parser")
    pipeline.to_disk(directory)
    return directory


def test_rule_mentions_train_and_predict_without_labels_or_the_parsers_path(toy, parser, tmp_path):
    toy.train(tmp_path / "model", THREE_EPOCHS, model="ranker", mentions="rules", parser=[("pt", parser)])
    assert str(parser) not in (tmp_path / "model/manifest.json").read_text()
    predictor, document = Predictor.load(tmp_path / "model"), toy.test[0]
    with pytest.raises(UserError, match="no spaCy pipeline pt_toy; name another with --parser"):
        predictor.resolve_options(load_language("pt"))
    with pytest.raises(UserError, match="is for pt; pass one for es"):
        predictor.use_parser("es", parser)

    predictor.use_parser("pt", parser)
    assert any(document.words[item.start].empty for _, item in predictor(document, "pt").iter_mentions())
    predicted = predictor(strip_annotations(document), "pt")
    entities = [[predicted.words[item.start].form for item in entity.mentions] for entity in predicted.entities]
    assert [word.form for word in document.words if word.form in ("Ele", "Ela")] == [
        item[1] for item in entities if len(item) > 1
    ]
    assert ["Saiu"] in entities


@pytest.fixture
def sentence_model(hub_encoder):
    """The pinned name of a sentence-transformers model in the hub's cache."""
    name, directory = hub_encoder
    files = {
        "modules.json": [{"type": f"models.{part}", "path": part} for part in ("Pooling", "Dense")],
        "Pooling/config.json": {"pooling_mode_mean_tokens": True},
        "Dense/config.json": {"out_features": 6, "activation_function": "torch.nn.Tanh"},
    }
    for file_name, content in files.items():
        (directory / file_name).parent.mkdir(exist_ok=True)
        (directory / file_name).write_text(json.dumps(content))
    dense = {"linear.weight": torch.randn(6, 16), "linear.bias": torch.randn(6)}
    safetensors.torch.save_file(dense, directory / "Dense/model.safetensors")
    return f"{name}@{directory.name}"


def test_a_texts_vector_has_length_one_and_ignores_its_batch(sentence_model, tiny_encoder):
    encoder = SentenceEncoder(sentence_model)
    batched, single, none = encoder.encode([["Ana", "Rui comprou um carro"], ["Ana"], []])
    assert (batched.shape, none.shape) == ((2, 1, 6), (0, 1, 6))
    assert torch.allclose(batched.norm(dim=2), torch.ones(2, 1))
    assert torch.allclose(batched[0], single[0], atol=0.02)
    with pytest.raises(UserError, match="would break when moved"):
        SentenceEncoder(tiny_encoder)


def test_the_pooling_mode_of_sentence_transformers_6_is_read(sentence_model, hub_encoder):
    pooling = hub_encoder[1] / "Pooling/config.json"
    pooling.write_text('{"pooling_mode": "mean"}')
    assert SentenceEncoder(sentence_model).hidden_size == 6
    pooling.write_text('{"pooling_mode": "cls"}')
    with pytest.raises(UserError, match="does not use mean pooling"):
        SentenceEncoder(sentence_model)


def test_a_mentions_context_is_five_words_each_way_within_its_sentence():
    language = load_language("pt")
    view = build_view(read_raw("Choveu. Ontem Ana viu um carro azul muito velho e caro.", language), language)
    assert get_mention_texts(view, Span(3, 4, 3)) == ("Ana", "Ontem Ana viu um carro azul muito")


def test_contextual_features_are_learnt_and_cached_in_training_only(toy, sentence_model, tmp_path, monkeypatch):
    monkeypatch.setenv("XLCOREF_CACHE", str(tmp_path / "cache"))
    network = {"context_encoder": sentence_model, "context_cosine": True}
    toy.train(tmp_path / "model", THREE_EPOCHS | {"network": network}, model="ranker")
    cached = set((tmp_path / "cache").rglob("*.safetensors"))
    assert cached
    assert toy.compute_conll(tmp_path / "model") > 90
    assert set((tmp_path / "cache").rglob("*.safetensors")) == cached

    predictor = Predictor.load(tmp_path / "model")
    prepared = predictor.prepare_document(toy.test[0], predictor.resolve_options(load_language("pt")))
    batch = PackedBatch([prepared[0]], [0], predictor.network.device)
    for layer in (predictor.network.context_cosines, predictor.network.context_vectors):
        before = predictor.network.score_antecedents(batch, prepared[1].spans).scores.scores
        torch.nn.init.zeros_(layer.weight)
        assert not torch.equal(before, predictor.network.score_antecedents(batch, prepared[1].spans).scores.scores)


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ({"network": {"context_encoder": "a/b"}}, {}, "a feature of the ranker"),
        ({"network": {"context_cosine": True}}, {"model": "ranker"}, "without a context_encoder"),
        ({}, {"model": "ranker", "parser": [("pt", "any")]}, "add --mentions rules"),
        ({}, {"model": "ranker", "mentions": "rules", "parser": [("es", "any")]}, "but no corpus"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(toy, tmp_path, config, options, message):
    with pytest.raises(UserError, match=message):
        toy.train(tmp_path / "model", config, **options)
