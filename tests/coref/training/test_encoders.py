import json
import shutil
import subprocess
import sys

import pytest
import safetensors.torch
import torch

from coref.corpus.formats import write_corpus
from coref.corpus.plain import strip_annotations
from coref.encoders.transformer import Transformer
from coref.inference.predictor import Predictor
from coref.models.serialization import get_transformer
from coref.training.initialization import adapt_predictor
from coref.training.request import TrainingRequest, validate_training
from xlembed.common.errors import UserError

FROZEN = {"phases": [{"epochs": 4, "learning_rate": 0.01}], "network": {"layers": [0, 2]}}
TRAINED = {"phases": [{"epochs": 4, "learning_rate": 0.01, "encoder_learning_rate": 0.01}]}
WEIGHT = "encoder.layer.0.output.dense.weight"


def read_weights(directory):
    return safetensors.torch.load_file(directory / "weights.safetensors")


def test_a_frozen_encoder_runs_once_and_prediction_writes_no_cache(toy, hub_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("XLCOREF_CACHE", str(tmp_path / "cache"))
    first = toy.train(tmp_path / "first", FROZEN, vectors=None, encoder=hub_encoder[0])
    cached = set((tmp_path / "cache").rglob("*.safetensors"))
    assert toy.compute_conll(tmp_path / "first") > 85
    assert set((tmp_path / "cache").rglob("*.safetensors")) == cached
    assert sorted(path.name for path in (tmp_path / "first").iterdir()) == ["manifest.json", "weights.safetensors"]
    monkeypatch.setattr(Transformer, "encode", None)
    assert toy.train(tmp_path / "second", FROZEN, vectors=None, encoder=hub_encoder[0]) == first


def test_an_encoder_directory_is_stored_in_the_model_so_later_changes_have_no_effect(toy, tiny_encoder, tmp_path):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    toy.train(tmp_path / "model", FROZEN, vectors=None, encoder=str(encoder))
    expected = Predictor.load(tmp_path / "model")(toy.test[0], "pt")
    shutil.rmtree(encoder)
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    assert Predictor.load(moved)(toy.test[0], "pt") == expected
    manifest = (moved / "manifest.json").read_text()
    assert str(tmp_path) not in manifest + (moved / "encoder.json").read_text()
    assert len(json.loads(manifest)["inputs"]["encoder"]) == 64


def test_a_finetuned_model_is_self_contained_and_loads_without_transformers(toy, hub_encoder, tmp_path):
    name, snapshot = hub_encoder
    phases = [{"epochs": 1}, *TRAINED["phases"]]
    result = toy.train(tmp_path / "model", {"phases": phases}, vectors=None, encoder=name, finetune=True)
    assert [epoch.phase for epoch in result.history] == [1, 2, 2, 2, 2]
    before = safetensors.torch.load_file(snapshot / "model.safetensors")[WEIGHT]
    assert (before - read_weights(tmp_path / "model")[f"encoders.0.network.{WEIGHT}"]).abs().max() > 0.01
    shutil.rmtree(snapshot)
    assert toy.compute_conll(tmp_path / "model") > 85
    script = (
        "import sys, coref; coref.Resolver.load(sys.argv[1])('Ana saiu.'); assert 'transformers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "model"], check=True)


def test_a_pruned_vocabulary_grows_for_a_new_language(toy, hub_encoder, tmp_path):
    one_epoch = {"phases": [TRAINED["phases"][0] | {"epochs": 1}]}
    toy.train(tmp_path / "model", one_epoch, vectors=None, encoder=hub_encoder[0], finetune=True)
    assert "да" not in get_transformer(Predictor.load(tmp_path / "model").network).tokenizer.list_subwords()
    documents = toy.test
    documents[0].words[1].form = "да"
    write_corpus(documents, tmp_path / "ru.conllu")
    russian = [("ru", tmp_path / "ru.conllu")]
    toy.train(tmp_path / "adapted", {"phases": [{"epochs": 1}]}, train=russian, vectors=None, init=tmp_path / "model")
    subwords = get_transformer(Predictor.load(tmp_path / "adapted").network).tokenizer.list_subwords()
    assert ("да" in subwords, "kiwi" in subwords) == (True, False)
    table_name = "encoders.0.network.embeddings.word_embeddings.weight"
    pretrained = safetensors.torch.load_file(hub_encoder[1] / "model.safetensors")["embeddings.word_embeddings.weight"]
    assert torch.equal(read_weights(tmp_path / "adapted")[table_name][subwords.index("да")], pretrained[-2].half())


def test_finetuning_a_frozen_model_leaves_the_tokenizer_of_its_rehearsal_teacher_intact(toy, hub_encoder, tmp_path):
    toy.train(tmp_path / "model", {"phases": [{"epochs": 1}]}, vectors=None, encoder=hub_encoder[0])
    request = TrainingRequest(**toy.build_arguments(vectors=None, init=tmp_path / "model", finetune=True))
    parent = Predictor.load(tmp_path / "model")
    adapted = adapt_predictor(validate_training(request), ["conllu"], parent)
    subwords = [get_transformer(item.network).tokenizer.list_subwords() for item in (parent, adapted)]
    assert ["kiwi" in vocabulary for vocabulary in subwords] == [True, False]


def test_lora_stores_only_its_updates_and_can_be_adapted(toy, hub_encoder, tmp_path):
    config = TRAINED | {"network": {"lora_rank": 2}}
    toy.train(tmp_path / "model", config, vectors=None, encoder=hub_encoder[0], finetune=True)
    weights = read_weights(tmp_path / "model")
    assert f"encoders.0.network.{WEIGHT}" not in weights
    assert weights["encoders.0.network.encoder.layer.0.output.dense.lora_b"].abs().max() > 0.01
    assert toy.compute_conll(tmp_path / "model", strip_annotations) > 85
    result = toy.train(tmp_path / "adapted", {"phases": [{"epochs": 1}]}, vectors=None, init=tmp_path / "model")
    assert len(result.history) == 1
    assert toy.compute_conll(tmp_path / "adapted", strip_annotations) > 85


def test_frozen_layers_keep_their_weights_and_quantised_weights_load(toy, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("coref.models.serialization.MIN_QUANTISED_SIZE", 1024)
    config = TRAINED | {"quantise": True, "network": {"layers": [1, 2], "frozen_layers": 1}}
    toy.train(tmp_path / "model", config, vectors=None, encoder=tiny_encoder, finetune=True)
    pretrained, weights = (
        safetensors.torch.load_file(f"{tiny_encoder}/model.safetensors"),
        read_weights(tmp_path / "model"),
    )
    is_unchanged = [
        torch.equal(pretrained[name].half(), weights[f"encoders.0.network.{name}"])
        for name in (WEIGHT, WEIGHT.replace("layer.0", "layer.1"))
    ]
    assert is_unchanged == [True, False]
    assert weights["linker.mention.weight"].dtype == torch.int8
    assert toy.compute_conll(tmp_path / "model") > 85


def test_a_finetuned_model_of_format_version_1_opens(toy, tiny_encoder, tmp_path):
    """Version 1 named the base encoder, and stored every Hugging Face weight, the pooler's too."""
    model = tmp_path / "model"
    toy.train(model, TRAINED | {"network": {"layers": [2]}}, vectors=None, encoder=tiny_encoder, finetune=True)
    expected = Predictor.load(model)(toy.test[0], "pt")
    pretrained, weights = safetensors.torch.load_file(f"{tiny_encoder}/model.safetensors"), read_weights(model)
    for name in ("pooler.dense.weight", "pooler.dense.bias", "embeddings.word_embeddings.weight"):
        weights[f"encoders.0.network.{name}"] = pretrained[name].half()
    safetensors.torch.save_file(weights, model / "weights.safetensors")
    files = {"weights.safetensors": (model / "weights.safetensors").stat().st_size}
    manifest = json.loads((model / "manifest.json").read_bytes())
    manifest |= {"format_version": 1, "encoder": tiny_encoder, "files": files}
    (model / "manifest.json").write_text(json.dumps(manifest))
    for name in ("encoder.json", "tokenizer.json"):
        (model / name).unlink()
    assert Predictor.load(model)(toy.test[0], "pt") == expected


def test_an_encoder_gives_every_word_a_vector_whatever_the_length(tiny_encoder):
    transformer = Transformer(tiny_encoder, layers=(0, 2))
    long, odd = transformer.encode([["comprou", "um", "carro", "."] * 100, ["\u200b", "☃", "a" * 90, "um carro"]])
    assert (long.shape, odd.shape) == ((400, 2, 16), (4, 2, 16))
    assert long.abs().sum(2).min() > 0 < odd.abs().sum(2).min()


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta", "electra"])
@pytest.mark.parametrize("is_padded", [False, True])
def test_states_equal_those_of_transformers(tiny_encoder, tmp_path, monkeypatch, model_type, is_padded):
    transformers = pytest.importorskip("transformers")
    from coref.encoders import bert

    monkeypatch.setattr(bert, "get_encoder_dtype", lambda _: torch.float32)
    monkeypatch.setattr("coref.encoders.transformer.get_encoder_dtype", lambda _: torch.float32)
    if is_padded:  # the attention of a GPU
        monkeypatch.setattr(
            bert, "_attend_by_window", lambda lengths: bert._attend_padded(lengths, torch.device("cpu"))
        )
    directory = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=99, pad_token_id=0, initializer_range=0.5, **sizes
    )
    reference = transformers.AutoModel.from_config(config).eval()
    reference.save_pretrained(directory)
    transformer = Transformer(str(directory), layers=(2,), device=torch.device("cpu"))
    sequences = [["a", "o", "e", "m"], ["o"]]
    for words, states in zip(sequences, transformer.encode(sequences), strict=True):
        tokenizer = transformer.tokenizer
        ids = torch.tensor([[tokenizer.cls_id, *tokenizer.encode_words(words).ids, tokenizer.sep_id]])
        torch.testing.assert_close(states[:, 0], reference(ids).last_hidden_state[0, 1:-1], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "mt5"},
        {"model_type": "longformer"},
        {"model_type": "roberta", "tokenizer_class": "BertweetTokenizer"},
    ],
)
def test_an_unsupported_encoder_is_refused_from_its_configuration_alone(tmp_path, config):
    pytest.importorskip("transformers")
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="is not a supported BERT-like encoder"):
        Transformer(str(tmp_path))


def test_a_hub_error_names_its_cause(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")

    def fail_download(*_, **__):
        raise OSError("generic advice") from ConnectionError("certificate has expired")

    monkeypatch.setattr(hub, "snapshot_download", fail_download)
    with pytest.raises(UserError, match=r"cannot download toy/absent.*certificate has expired"):
        Transformer("toy/absent")


def test_running_out_of_memory_is_not_reported_as_corrupt_weights(trained, monkeypatch):
    def fail_allocation(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr("coref.models.serialization.build_network", fail_allocation)
    with pytest.raises(torch.OutOfMemoryError):
        Predictor.load(trained)
