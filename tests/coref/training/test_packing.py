import random
from dataclasses import replace

import pytest
import torch

from coref.corpus.plain import strip_annotations
from coref.corpus.raw_text import read_raw
from coref.inference.predictor import Predictor
from coref.models.labels import Labels
from coref.models.packing import PackedBatch
from coref.text.language import load_language
from coref.training.data import Corpus, build_examples
from coref.training.losses import compute_marginal_loss

CONFIGS = {
    "heads": {"network": {"tagger": True}},
    "spans": {"network": {"candidates": "spans"}},
    "ranker": {"model": "ranker"},
}


@pytest.fixture(scope="module", params=CONFIGS)
def predictor(request, toy, tmp_path_factory):
    model = tmp_path_factory.mktemp("packing") / "model"
    toy.train(model, CONFIGS[request.param] | {"phases": [{"epochs": 1, "learning_rate": 0.01}]})
    return Predictor.load(model, "cpu")


@pytest.fixture(autouse=True)
def use_float32(monkeypatch):
    monkeypatch.setattr("coref.encoders.device.get_encoder_dtype", lambda _: torch.float32)


def test_a_packed_batch_gives_each_documents_own_loss(toy, predictor):
    documents = [toy.make_story(str(seed), random.Random(seed), filler_count=seed) for seed in range(4)]
    documents[1] = replace(strip_annotations(documents[1]), entities=[])
    documents[2].words[0].form = '"'  # an unclosed quotation must not reach the next document
    examples, network = build_examples(Corpus(load_language("pt"), "", "conllu", documents)), predictor.network

    def compute_loss(pack):
        inputs, labels, provided, _ = zip(*pack, strict=True)
        batch = PackedBatch(inputs, [0] * len(pack), network.device)
        compute = network.compute_joint_loss if network.detects_mentions else network.compute_link_loss
        return compute(batch, *Labels.pack(labels, provided, network.device), compute_marginal_loss).item()

    assert compute_loss(examples) == pytest.approx(sum(compute_loss([example]) for example in examples), rel=1e-4)


def test_packed_prediction_finds_each_documents_own_entities(toy, predictor, monkeypatch):
    options = predictor.resolve_options(load_language("pt"))
    documents = [*toy.test[:2], read_raw("", options.language), strip_annotations(toy.test[2]), toy.test[3]]
    expected = [predictor.predict(document, options) for document in documents]
    monkeypatch.setattr(predictor, "pack_words", 10_000)
    packed = [document for document, _ in predictor.predict_all(((item, options) for item in documents), True)]
    assert [document.words for document in packed] == [document.words for document in expected]
    assert list(map(list_spans, packed)) == list(map(list_spans, expected))
    assert any(map(list_spans, expected))


def list_spans(document):
    return [[(mention.start, mention.end) for mention in entity.mentions] for entity in document.entities]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_model_trains_and_predicts_on_a_gpu(toy, tiny_encoder, tmp_path):
    config = {"phases": [{"epochs": 4, "learning_rate": 0.01, "encoder_learning_rate": 0.01}]}
    toy.train(tmp_path / "model", config, encoder=tiny_encoder, finetune=True, device="cuda")
    assert toy.compute_conll(tmp_path / "model", strip_annotations) > 85
    on_cpu, on_gpu = (Predictor.load(tmp_path / "model", device)(toy.test[0], "pt") for device in ("cpu", "cuda"))
    assert list_spans(on_gpu) == list_spans(on_cpu)
