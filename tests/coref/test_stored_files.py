"""Files of each format version, which every later release must open with the same results. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from coref.corpus.formats import read_corpus
from coref.corpus.plain import strip_annotations
from coref.encoders.cache import load_or_encode
from coref.encoders.transformer import Transformer
from coref.inference.predictor import Predictor

FIXTURES = Path(__file__).parent / "fixtures"
WORDS = ["Ana", "comprou", "um", "piano", "."]


def check_predictions(name, document, version=1):
    directory = FIXTURES / f"models-v{version}"
    expected = json.loads((directory / "predictions.json").read_bytes())[name]
    mentions = list(Predictor.load(directory / name)(document, "pt").iter_mentions())
    assert [[entity.id, mention.start, mention.end] for entity, mention in mentions] == [row[:3] for row in expected]
    confidences = [mention.confidence for _, mention in mentions]
    assert confidences == pytest.approx([row[3] for row in expected], abs=0.02)  # some processors work in bfloat16


@pytest.fixture
def story():
    return next(read_corpus(FIXTURES / "stories.conllu"))


def test_an_end_to_end_model_of_format_version_1_predicts_as_it_did(story):
    check_predictions("end-to-end", strip_annotations(story))


def test_a_quantised_finetuned_model_of_format_version_2_predicts_as_it_did(story):
    check_predictions("finetuned", strip_annotations(story), version=2)


def test_a_ranker_of_format_version_1_with_an_encoder_predicts_as_it_did(story, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.chdir(FIXTURES)  # its manifest names the directory `encoder`
    check_predictions("ranker", story)


@pytest.fixture
def transformer(tmp_path, monkeypatch):
    """The encoder that filled the cache fixture, with a copy of that cache."""
    pytest.importorskip("transformers")
    monkeypatch.setenv("XLCOREF_CACHE", str(shutil.copytree(FIXTURES / "cache-v1", tmp_path / "cache")))
    monkeypatch.setattr("coref.encoders.transformer.get_encoder_dtype", lambda _: torch.float32)  # a part of the key
    return Transformer(str(FIXTURES / "encoder"))


def test_an_encoder_cache_of_format_version_1_is_found_and_holds_what_the_encoder_gives(transformer, monkeypatch):
    fresh = transformer.encode([WORDS])[0].to(torch.bfloat16)
    monkeypatch.setattr(Transformer, "encode", None)
    torch.testing.assert_close(load_or_encode(transformer, WORDS), fresh)


@pytest.mark.parametrize("kept_bytes", [0, 20, -1])
def test_an_encoder_cache_file_that_is_truncated_is_rebuilt(transformer, tmp_path, kept_bytes):
    [file] = tmp_path.rglob("*.safetensors")
    states, content = load_or_encode(transformer, WORDS).clone(), file.read_bytes()
    file.write_bytes(content[:kept_bytes])
    torch.testing.assert_close(load_or_encode(transformer, WORDS), states)
    assert file.stat().st_size == len(content)
