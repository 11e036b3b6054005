"""Tiny models of each family, with their real tokenisers; only what `generate` returns is scripted."""

import io
import json
import shutil

import pytest

from augment.engine import resolve_direction
from augment.translators.huggingface import HuggingFace
from xlembed.common.errors import UserError

transformers = pytest.importorskip("transformers", reason="needs the transformers extra")
sentencepiece = pytest.importorskip("sentencepiece", reason="needs the transformers extra")

pytestmark = pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")

SIZES = {"d_model": 8, "encoder_layers": 1, "decoder_layers": 1, "max_position_embeddings": 64}
SIZES |= {f"{side}_{setting}": 2 for side in ("encoder", "decoder") for setting in ("attention_heads", "ffn_dim")}
LETTERS = "abcdefghijklmnopqrstuvwxyz,.<>/=+1#_(|["


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    model_path, vocabulary_path = directory / "model_path.model", directory / "vocab.json"
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([LETTERS]), model_writer=trained, model_type="char", minloglevel=2
    )
    model_path.write_bytes(trained.getvalue())
    vocabulary = {token: index for index, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "▁", *LETTERS])}
    vocabulary_path.write_text(json.dumps(vocabulary))
    m2m = transformers.M2M100Tokenizer(str(vocabulary_path), str(model_path))
    vocabulary_path.write_text(json.dumps(vocabulary | {">>por<<": len(vocabulary), ">>spa<<": len(vocabulary) + 1}))
    marian = transformers.MarianTokenizer(str(model_path), str(model_path), str(vocabulary_path))
    words = [*vocabulary, ">>por<<", ">>pob<<"]
    vocabulary_path.write_text(json.dumps({token: index for index, token in enumerate(words)}))
    regional = transformers.MarianTokenizer(str(model_path), str(model_path), str(vocabulary_path), source_lang="itc")
    vocabulary_path.write_text(json.dumps(vocabulary))
    paths = str(model_path), str(model_path), str(vocabulary_path)
    single_pair = transformers.MarianTokenizer(*paths, source_lang="spa", target_lang="pt")
    other_source = transformers.MarianTokenizer(*paths, source_lang="en", target_lang="pt")
    unigrams = [(token, -1.0) for token in vocabulary]
    mbart50, mbart25 = transformers.MBart50Tokenizer(vocab=unigrams), transformers.MBartTokenizer(vocab=unigrams)
    madlad = transformers.T5Tokenizer(vocab=[*unigrams[1:], ("<2pt>", 0.0), ("<2es>", 0.0)], extra_ids=0)
    nllb = transformers.NllbTokenizer(vocab=vocabulary, merges=[])
    for name, tokenizer, config_class in (
        ("marian", marian, transformers.MarianConfig),
        ("m2m", m2m, transformers.M2M100Config),
        ("nllb", nllb, transformers.M2M100Config),
        ("regional", regional, transformers.MarianConfig),
        ("single-pair", single_pair, transformers.MarianConfig),
        ("other-source", other_source, transformers.MarianConfig),
        ("mbart50", mbart50, transformers.MBartConfig),
        ("mbart25", mbart25, transformers.MBartConfig),
        ("madlad", madlad, transformers.MBartConfig),
    ):
        config = config_class(vocab_size=400, pad_token_id=1, eos_token_id=2, decoder_start_token_id=2, **SIZES)
        transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(directory / name)
        tokenizer.save_pretrained(directory / name)
    return directory


@pytest.fixture
def make_copying_translator(models, monkeypatch):
    """Build a translator whose model copies its input, and emits no end token past `max_length` subwords."""

    def make_translator(family, target="pt", max_length=64):
        translator, calls = HuggingFace(resolve_direction("es", target), str(models / family)), []

        def generate(input_ids, **options):
            calls.append({"tokens": [*map(translator._tokenizer.convert_ids_to_tokens, input_ids.tolist())], **options})
            outputs = input_ids.clone()
            outputs[options["attention_mask"].sum(1) > max_length] = 5
            return outputs

        monkeypatch.setattr(translator._model, "generate", generate)
        return translator, calls

    return make_translator


def translate_texts(translator, *texts):
    translations = {**batch for batch in translator.translate(texts)}
    return [translations[text].text for text in texts]


@pytest.mark.parametrize("target", ["pt_BR", "por"])
@pytest.mark.parametrize(
    ("family", "first", "forced"),
    [
        ("marian", ">>por<<", None),
        ("m2m", "__es__", "__pt__"),
        ("nllb", "spa_Latn", "por_Latn"),
        ("mbart50", "es_XX", "pt_XX"),
        ("single-pair", "▁", None),
    ],
)
def test_each_family_receives_its_language_tokens(make_copying_translator, family, first, forced, target):
    translator, calls = make_copying_translator(family, target)
    translate_texts(translator, "hola")
    assert calls[0]["tokens"][0][0] == first
    assert calls[0].get("forced_bos_token_id") == (forced and translator._tokenizer.convert_tokens_to_ids(forced))


@pytest.mark.parametrize("family", ["marian", "m2m", "nllb", "mbart50"])
def test_the_real_generate_accepts_the_options(models, family):
    assert (
        len(translate_texts(HuggingFace(resolve_direction("es", "pt"), str(models / family)), "hola", "el perro")) == 2
    )


@pytest.mark.parametrize("family", ["m2m", "nllb"])
def test_a_long_sentence_is_split_and_special_tokens_stay_text(make_copying_translator, family):
    translator, calls = make_copying_translator(family)
    texts = "el perro ve la casa, " * 12 + "fin.", "a </s> =1+1 <b> # [["
    assert translate_texts(translator, *texts) == list(texts)
    assert max(len(tokens) for call in calls for tokens in call["tokens"]) <= 32


def test_a_translation_that_reaches_max_length_is_retried_in_halves_or_fails(make_copying_translator):
    translator, _ = make_copying_translator("nllb", max_length=14)
    assert translate_texts(translator, "a b c d e f g h", "interminablemente") == ["a b c d e f g h", ""]


@pytest.mark.parametrize(
    ("family", "target", "message"),
    [
        ("marian", "de", "does not translate es to de"),
        ("madlad", "de", "does not translate es to de"),
        ("mbart50", "ca", "does not translate es to ca"),
        ("single-pair", "de", "does not translate es to de"),
        ("other-source", "pt", "does not translate es to pt"),
        ("mbart25", "fr", "languages cannot be set"),
    ],
)
def test_a_model_without_the_languages_is_refused(models, family, target, message):
    with pytest.raises(UserError, match=message):
        HuggingFace(resolve_direction("es", target), str(models / family))


def test_a_madlad_model_receives_its_prefix_as_one_token(make_copying_translator):
    translator, calls = make_copying_translator("madlad")
    translate_texts(translator, "hola")
    assert "<2pt>" in calls[0]["tokens"][0][:2]


def test_the_region_selects_its_token_and_is_part_of_the_cache_key(make_copying_translator, caplog):
    versions = set()
    for target, token in (("pt", ">>pob<<"), ("pt-BR", ">>pob<<"), ("pt-PT", ">>por<<")):
        translator, calls = make_copying_translator("regional", target)
        translate_texts(translator, "hola")
        assert calls[0]["tokens"][0][0] == token
        versions.add(translator.version)
    assert len(versions) == 2
    assert "no variant" not in caplog.text


@pytest.mark.parametrize("family", ["marian", "nllb", "single-pair"])
def test_a_region_without_a_token_is_reported(models, caplog, family):
    HuggingFace(resolve_direction("es", "pt"), str(models / family))
    assert "no variant" not in caplog.text
    HuggingFace(resolve_direction("es", "pt-PT"), str(models / family))
    assert "has no variant for pt-PT" in caplog.text


def test_a_cached_hub_model_translates_without_a_request(models, tmp_path, monkeypatch):
    revision, repository = "a" * 40, tmp_path / "models--example--marian"
    shutil.copytree(models / "marian", repository / "snapshots" / revision)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(revision)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("a request was made"))
    translator = HuggingFace(resolve_direction("es", "pt"), "example/marian")
    assert translator.version == f"{revision} >>por<<"
    assert len(translate_texts(translator, "hola")) == 1


def test_a_load_error_shows_its_cause(models, tmp_path):
    shutil.copytree(models / "marian", tmp_path / "model")
    (tmp_path / "model" / "model.safetensors").unlink()
    with pytest.raises(UserError, match=r"cannot load the weights .*no file named"):
        translate_texts(HuggingFace(resolve_direction("es", "pt"), str(tmp_path / "model")), "hola")
