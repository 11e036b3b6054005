"""The model directory: a manifest, the weights, and the static vocabulary or the encoder's own files."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from coref.encoders.transformer import CONFIG_FILE, StoredTransformer, Transformer
from coref.encoders.words import FrozenEncoder, StaticEncoder, TrainableEncoder, WordEncoder, quantise_rows
from coref.models.base import CorefModel
from coref.models.decoder import Thresholds
from coref.models.end_to_end import EndToEnd
from coref.models.ranker import Ranker
from coref.models.settings import MentionSource, ModelKind, NetworkSettings
from coref.text.language import (
    Language,
    list_shipped_languages,
    load_language,
    load_version_1_language,
    parse_language_code,
)
from xlembed.common.config import parse_config
from xlembed.common.errors import UserError
from xlembed.common.files import PathName
from xlembed.common.manifest import DirectoryFormat

MODEL_FORMAT = DirectoryFormat("model", 2, "coref train")
MODEL_CLASSES: frozendict[ModelKind, type[CorefModel]] = frozendict({"end-to-end": EndToEnd, "ranker": Ranker})
SHIPPED_MODELS = ("base", "fast", "accurate")
WEIGHTS_FILE, VOCABULARY_FILE = "weights.safetensors", "vocabulary.json"
SCALE_SUFFIX = ".scale"
MIN_QUANTISED_SIZE = 16384
"""Smaller matrices stay at half precision."""


@dataclass(frozen=True)
class TunedThresholds:
    """The decoder's thresholds for one style, with provided (`given`) or detected mentions."""

    style: str
    given: bool
    thresholds: Thresholds


@dataclass(frozen=True)
class ModelMetadata:
    """All that a model needs besides its weights."""

    model: ModelKind
    network: NetworkSettings
    mentions: MentionSource
    languages: tuple[str, ...]
    styles: tuple[str, ...]
    """In the order of the model's style embeddings."""
    default_style: str
    default_language: str | None = None
    """The language of the `--train` corpora, if they have just one."""
    encoder: str | None = None
    """A hub name, or the last component of a directory's path."""
    encoder_revision: str | None = None
    """The commit of a hub model; None for a directory."""
    tuned: tuple[TunedThresholds, ...] = ()
    parsers: dict[str, str] = field(default_factory=dict)
    """By language, the package name of the spaCy pipeline that gave its rule-based mentions."""
    language_rules: dict[str, Any] = field(default_factory=dict)
    """By language, the rules that the model was trained with, where no shipped language file has them."""

    @cached_property
    def _stored_languages(self) -> dict[str, Language]:
        languages = {code: Language.from_table(table) for code, table in self.language_rules.items()}
        return languages | {parse_language_code(code): languages[code] for code in languages if len(code) == 3}

    def get_language(self, lang: PathName) -> Language:
        """Return the rules in the file `lang`, else the stored ones for the code `lang`, else the shipped ones."""
        if lang in self._stored_languages:
            return self._stored_languages[str(lang)]
        language = load_language(lang)
        return language if language.is_custom else self._stored_languages.get(language.code, language)


def get_model_directory(name: PathName) -> Path:
    """Return the directory of the shipped model `name`, or `name` itself. `./fast` names a directory.

    Raises `UserError` if there is no such model.
    """
    if name in SHIPPED_MODELS:
        return Path(str(files("coref") / "shipped" / str(name)))
    if not Path(name).exists():
        raise UserError(f"no such model; name a directory from `coref train`, or {', '.join(SHIPPED_MODELS)}", name)
    return Path(name)


def build_network(
    metadata: ModelMetadata, static: StaticEncoder | None, transformer: Transformer | None, device: torch.device
) -> CorefModel:
    """Return an untrained model on `device`, over the `static` vectors, the `transformer`, or both."""
    settings = metadata.network
    encoders: list[WordEncoder] = [static] if static else []
    if transformer and settings.finetune:
        encoders.append(
            TrainableEncoder(transformer, settings.lora_rank, settings.frozen_layers, settings.encoder_dropout)
        )
    elif transformer:
        encoders.append(FrozenEncoder(transformer))
    return MODEL_CLASSES[metadata.model](settings, encoders).to(device)


def get_transformer(network: CorefModel) -> Transformer | None:
    """Return the transformer of `network`, if it has one."""
    encoder = network.word_encoders[-1]
    return encoder.transformer if isinstance(encoder, FrozenEncoder | TrainableEncoder) else None


def compress_weights(network: CorefModel, quantise: bool) -> dict[str, Tensor]:
    """Return the state of `network` as it is stored: at half precision, with int8 matrices if `quantise`."""
    parameter_names = {name for name, _ in network.named_parameters()}
    weights = {}
    for name, tensor in network.state_dict().items():
        is_weight = name in parameter_names or (".network." in name and tensor.is_floating_point())
        if is_weight and quantise and tensor.dim() == 2 and tensor.numel() >= MIN_QUANTISED_SIZE:
            weights[name], weights[name + SCALE_SUFFIX] = quantise_rows(tensor.cpu())
        else:
            weights[name] = (tensor.half() if is_weight else tensor).cpu()
    return weights


def load_weights(network: CorefModel, weights: Mapping[str, Tensor]) -> None:
    """Load the result of `compress_weights` into `network`."""
    expected = network.state_dict()
    network.load_state_dict(
        {
            name: tensor * weights[name + SCALE_SUFFIX] if name + SCALE_SUFFIX in weights else tensor
            for name, tensor in weights.items()
            if name in expected or not (name.endswith(SCALE_SUFFIX) or ".network.pooler." in name)  # version 1 has one
        }
    )


def save_model(
    network: CorefModel,
    weights: dict[str, Tensor],
    metadata: ModelMetadata,
    output_directory: PathName,
    record: Mapping[str, Any],
    inputs: Iterable[PathName],
) -> None:
    """Atomically write `network`, with its compressed `weights` and a `record` of how it was made.

    An encoder is stored too, unless it is a hub model that is frozen or has only LoRA updates. Raises `UserError` if
    `output_directory` holds one of `inputs` or other files.
    """
    transformer, settings = get_transformer(network), metadata.network
    is_fully_trained = settings.finetune and not settings.lora_rank
    if metadata.encoder and metadata.encoder_revision is None:
        metadata = replace(metadata, encoder=Path(metadata.encoder).name)
    with MODEL_FORMAT.write(output_directory, {**asdict(metadata), **record}, inputs) as directory:
        (directory / WEIGHTS_FILE).write_bytes(safetensors.torch.save(weights))
        if isinstance(static := network.word_encoders[0], StaticEncoder):
            (directory / VOCABULARY_FILE).write_text(json.dumps(static.vocabulary, ensure_ascii=False), "utf-8")
        if transformer and (is_fully_trained or metadata.encoder_revision is None):
            transformer.save(directory, with_weights=not is_fully_trained)


def read_metadata(name: PathName) -> ModelMetadata:
    """Return the metadata of a shipped model or a model directory. Raises `UserError` if it is invalid."""
    directory = get_model_directory(name)
    manifest = MODEL_FORMAT.read(directory)
    table = {key.name: manifest[key.name] for key in fields(ModelMetadata) if key.name in manifest}
    metadata = parse_config(ModelMetadata, table, directory)
    if manifest["format_version"] == 1:  # it stored no rules, and some of the shipped ones have changed since
        languages = map(load_version_1_language, metadata.languages)
        metadata = replace(metadata, language_rules=dump_language_rules(languages))
    return metadata


def dump_language_rules(languages: Iterable[Language]) -> dict[str, Any]:
    """Return the rules of those `languages` that no shipped language file provides, by code."""
    return {
        language.code: language.to_table()
        for language in languages
        if language.code not in list_shipped_languages() or language.rules != load_language(language.code).rules
    }


def load_model(name: PathName, device: torch.device) -> tuple[CorefModel, ModelMetadata]:
    """Return a shipped model or the model in a directory, on `device`. Raises `UserError` if it is invalid."""
    directory, metadata = get_model_directory(name), read_metadata(name)
    try:
        weights = safetensors.torch.load_file(directory / WEIGHTS_FILE)
        static = None
        transformer: Transformer | None = None
        if (directory / VOCABULARY_FILE).exists():
            vocabulary = json.loads((directory / VOCABULARY_FILE).read_bytes())
            static = StaticEncoder(vocabulary, weights["encoders.0.table"].shape[1])
        if (directory / CONFIG_FILE).exists():
            transformer = StoredTransformer(str(directory.resolve()), metadata.network.layers, device=device)
        elif metadata.encoder:
            transformer = Transformer(metadata.encoder, metadata.network.layers, metadata.encoder_revision, device)
        with torch.random.fork_rng(devices=[]):
            network = build_network(metadata, static, transformer, device)
    except safetensors.SafetensorError, ValueError, KeyError:
        raise UserError("the model's files are corrupt; copy it again", directory) from None
    try:
        load_weights(network, weights)
    except RuntimeError as error:
        if not str(error).startswith("Error(s) in loading state_dict"):
            raise
        raise UserError("the weights do not match the manifest; copy it again", directory) from None
    return network.eval(), metadata
