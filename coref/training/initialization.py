"""The model that a run starts from: a new one, or a trained one that is to be adapted."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from coref.encoders.sentences import SentenceEncoder
from coref.encoders.transformer import Transformer
from coref.encoders.words import StaticEncoder, TrainableEncoder
from coref.inference.predictor import Predictor
from coref.models.base import MAX_STYLES, CorefModel
from coref.models.serialization import ModelMetadata, build_network, dump_language_rules, get_transformer
from coref.text.language import Language
from coref.training.data import Corpus
from coref.training.request import ValidatedRequest
from coref.training.vocabulary import collect_words, select_training_vectors
from xlembed.alignment import load as load_alignment
from xlembed.common.errors import UserError

_INPUT_LAYERS = ("encoders.", "context.projections.")
"""The prefixes of the weights that depend on the word encoder."""


def create_predictor(run: ValidatedRequest, styles: Sequence[str], teacher: Predictor | None) -> Predictor:
    """Return an untrained model for `styles`. A student starts from its `teacher`'s layers above the encoder."""
    config, corpora = run.config, _list_corpora(run)
    languages, static, transformer, settings = _list_languages(corpora), None, None, config.network
    codes = tuple(languages)
    if run.request.vectors is not None:
        alignment = load_alignment(run.request.vectors)
        if config.encoder is None:
            codes = tuple(dict.fromkeys((*codes, *alignment.languages)))
        if config.vocabulary == "training":
            training_corpora = [*run.corpora[role] for role in ("train", "pretrain", "text")]
            vectors = {alignment.languages[0]: select_training_vectors(alignment, training_corpora)}
        else:
            vectors = {code: alignment.vectors(code) for code in alignment.languages}
        static = StaticEncoder.from_vectors(vectors)
    if config.encoder:
        name = str(Path(config.encoder).resolve()) if Path(config.encoder).is_dir() else config.encoder
        transformer = Transformer(name, settings.layers, device=run.device)
        settings = replace(settings, layers=transformer.layers)
    if settings.context_encoder:
        settings = replace(settings, context_encoder=SentenceEncoder(settings.context_encoder).pinned_name)
    metadata = ModelMetadata(
        config.model,
        settings,
        config.mentions,
        codes,
        _merge_styles(styles),
        styles[0],
        _get_default_language(run),
        transformer.name if transformer else None,
        transformer.revision if transformer else None,
        language_rules=dump_language_rules(languages.values()),
    )
    torch.manual_seed(config.seed)
    network = build_network(metadata, static, transformer, run.device)
    if isinstance(encoder := network.word_encoders[-1], TrainableEncoder) and not settings.lora_rank:
        encoder.select_vocabulary(collect_words(corpora))
    if teacher and teacher.metadata.network.width == settings.width:
        _transfer_weights(teacher, network, metadata.styles, excluded_prefixes=_INPUT_LAYERS)
    return Predictor(network, metadata)


def adapt_predictor(run: ValidatedRequest, styles: Sequence[str], parent: Predictor) -> Predictor:
    """Return a model with the weights of `parent` that also knows `styles` and the languages of the corpora."""
    old, languages = parent.metadata, _list_languages(_list_corpora(run))
    kept_rules = {code: rules for code, rules in old.language_rules.items() if code not in languages}
    metadata = replace(
        old,
        network=run.config.network,
        mentions=run.config.mentions,
        languages=tuple(dict.fromkeys((*old.languages, *languages))),
        styles=_merge_styles([*old.styles, *styles]),
        tuned=tuple(tuned for tuned in old.tuned if tuned.style not in styles),
        default_style=styles[0],
        default_language=_get_default_language(run),
        language_rules=kept_rules | dump_language_rules(languages.values()),
    )
    static = encoder if isinstance(encoder := parent.network.word_encoders[0], StaticEncoder) else None
    torch.manual_seed(run.config.seed)
    transformer = copy.copy(get_transformer(parent.network))  # pruning must not change the parent's tokenizer
    network = build_network(metadata, static, transformer, run.device)
    _transfer_weights(parent, network, metadata.styles)
    if isinstance(encoder := network.word_encoders[-1], TrainableEncoder) and not metadata.network.lora_rank:
        if not old.network.finetune:
            encoder.select_vocabulary(collect_words(_list_corpora(run)))
        elif old.encoder and old.encoder_revision and metadata.languages != old.languages:
            pretrained = Transformer(old.encoder, (0,), old.encoder_revision, run.device)
            encoder.select_vocabulary(collect_words(_list_corpora(run)), pretrained)
    return Predictor(network, metadata)


def _transfer_weights(
    source: Predictor, network: CorefModel, styles: Sequence[str], excluded_prefixes: tuple[str, ...] = ()
) -> None:
    """Copy the weights of `source` that fit `network`. A style that `source` lacks starts as its default style."""
    shapes = {name: weight.shape for name, weight in network.state_dict().items()}
    weights = {
        name: weight
        for name, weight in source.network.state_dict().items()
        if shapes.get(name) == weight.shape and not name.startswith(excluded_prefixes)
    }
    default_row = source.styles.index(source.metadata.default_style)
    rows = [source.styles.index(style) if style in source.styles else default_row for style in styles]
    rows += [default_row] * (MAX_STYLES - len(rows))
    weights |= {name: weight[rows] for name, weight in weights.items() if name.endswith(".style.weight")}
    network.load_state_dict(weights, strict=False)


def _list_corpora(run: ValidatedRequest) -> list[Corpus]:
    return [*corpora for corpora in run.corpora.values()]


def _list_languages(corpora: Iterable[Corpus]) -> dict[str, Language]:
    return {corpus.language.code: corpus.language for corpus in corpora}


def _get_default_language(run: ValidatedRequest) -> str | None:
    first, *others = _list_languages(run.corpora["train"] + run.corpora["text"])
    return None if others else first


def _merge_styles(styles: Iterable[str]) -> tuple[str, ...]:
    if len(unique := tuple(dict.fromkeys(styles))) > MAX_STYLES:
        raise UserError(f"a model knows at most {MAX_STYLES} styles; merge some with `coref convert --style`")
    return unique
