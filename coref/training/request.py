"""The arguments of a training run, and their validation, which the pipeline runner shares."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from coref.encoders.device import resolve_device
from coref.models.mentions.parser import check_parser, get_default_parser
from coref.models.serialization import MODEL_CLASSES, ModelMetadata, get_model_directory, read_metadata
from coref.models.settings import MentionSource, ModelKind
from coref.text.language import Language, load_language
from coref.training.config import Config, Table, load_config
from coref.training.data import Corpus
from coref.training.schedules import Phase
from xlembed.alignment import load as load_alignment
from xlembed.common.errors import UserError, require_extra
from xlembed.common.files import PathName

type Corpora = Sequence[tuple[str, PathName]]
"""Each corpus's language, a code or a language file, and its file or directory."""

ROLES = ("train", "pretrain", "dev", "treebank", "text")
ADJUSTABLE_SETTINGS = (
    *("dropout", "encoder_dropout", "antecedents", "window", "namesakes", "decoding", "singletons"),
    *("finetune", "frozen_layers"),
    *("mention_loss", "missed_mention_cost", "state_loss", "gold_mention_rate", "tagger"),
    *("candidates", "candidates_per_word", "max_span", "head_prediction"),
)
"""The network settings that may differ from those of the `--init` model."""


@dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    """The arguments of `train` and `distill`, which document them."""

    train: Corpora = ()
    dev: Corpora = ()
    pretrain: Corpora = ()
    treebank: Corpora = ()
    text: Corpora = ()
    teacher: PathName | None = None
    max_words: int | None = None
    vectors: PathName | None = None
    encoder: str | None = None
    model: ModelKind | None = None
    mentions: MentionSource | None = None
    parser: Sequence[tuple[str, PathName]] = ()
    preset: str = "default"
    config: PathName | Table | None = None
    init: PathName | None = None
    finetune: bool = False
    seed: int | None = None
    device: str | None = None
    resume: bool = False
    format: str | None = None
    encoding: str = "utf-8"

    def iter_corpora(self) -> Iterator[tuple[str, str, PathName]]:
        """Yield the role, language and path of each corpus."""
        return ((role, lang, path) for role in ROLES for lang, path in getattr(self, role))

    def get_directories(self) -> dict[str, Path]:
        """Return the aligned directory and the model directories that the run reads, by option name."""
        models = {"init": self.init, "teacher": self.teacher}
        directories = {option: get_model_directory(name) for option, name in models.items() if name is not None}
        return directories if self.vectors is None else {"vectors": Path(self.vectors)} | directories

    def list_input_paths(self) -> list[PathName]:
        return [*(path for *_, path in self.iter_corpora()), *self.get_directories().values()]


@dataclass(frozen=True)
class ValidatedRequest:
    """A request with its settings resolved and its corpora read."""

    request: TrainingRequest
    config: Config
    phases: tuple[Phase, ...]
    device: torch.device
    corpora: Mapping[str, list[Corpus]]
    """By role."""


def validate_training(
    request: TrainingRequest, is_pending: Callable[[PathName], bool] = lambda _: False
) -> ValidatedRequest:
    """Check all of `request` that can be checked before training, and read its corpora.

    Paths for which `is_pending` is true are the outputs of earlier pipeline steps, and are skipped. Raises `UserError`
    for the first invalid argument, setting or file.
    """
    _check_arguments(request)
    device = resolve_device(request.device)
    parent, teacher = (
        None if name is None or is_pending(name) else read_metadata(name) for name in (request.init, request.teacher)
    )
    arguments: dict[str, Any] = {key: getattr(request, key) for key in ("model", "mentions", "encoder", "seed")}
    arguments["network"] = {"finetune": request.finetune or None}
    config = load_config(request.preset, request.config, arguments, _get_inherited_settings(parent))
    trains_encoder = request.finetune or (config.network.finetune and not (parent and parent.network.finetune))
    phases = config.plan_phases(bool(request.pretrain), request.init is not None, trains_encoder)
    if parent:
        _check_compatible(config, parent)
    if parent or request.init is None:
        _check_config(request, config)
    languages = _resolve_languages(request, [metadata for metadata in (parent, teacher) if metadata])
    codes = [languages[lang].code for role, lang, _ in request.iter_corpora()]
    if teacher:
        _check_teacher(teacher, [languages[lang].code for lang, _ in request.text])
    if config.encoder is None and parent:
        _check_vector_languages(codes, parent.languages, None)
    elif request.vectors is not None and not is_pending(request.vectors):
        vector_languages = load_alignment(request.vectors).languages
        _check_vector_languages([] if config.encoder else codes, vector_languages, request.vectors)
    if config.mentions == "rules":
        _check_parsers(request, codes, parent)
    corpora: dict[str, list[Corpus]] = {role: [] for role in ROLES}
    for role, lang, path in request.iter_corpora():
        if not is_pending(path):
            corpora[role].append(Corpus.read(role, lang, languages[lang], path, request.format, request.encoding))
    return ValidatedRequest(request, config, phases, device, corpora)


def _check_arguments(request: TrainingRequest) -> None:
    if request.teacher is not None and not request.text:
        raise UserError("the teacher has no text to label; pass --text LANG FILE")
    if not request.train and not request.text:
        raise UserError("no training corpus; pass --train LANG FILE")
    if request.init is not None and request.vectors is not None:
        raise UserError("--vectors conflicts with --init, which keeps the model's own word encoder; remove one")
    if request.max_words is not None and request.max_words <= 0:
        raise UserError(f"--max-words must be above 0, not {request.max_words}")


def _check_config(request: TrainingRequest, config: Config) -> None:
    network = config.network
    if request.init is None and request.vectors is None and config.encoder is None:
        raise UserError("a model needs word vectors; pass --vectors (from `xlembed align`), --encoder or --init")
    if network.finetune and config.encoder is None:
        raise UserError("--finetune trains a transformer; name one with --encoder")
    if config.mentions == "predicted" and not MODEL_CLASSES[config.model].detects_mentions:
        raise UserError(f"the {config.model} finds no mentions of its own; use --mentions gold, or --model end-to-end")
    if request.parser and config.mentions != "rules":
        raise UserError("--parser is for rule-based mentions; add --mentions rules")
    if config.mentions != "predicted" and (request.text or (network.tagger and request.init is None)):
        raise UserError("a student or a tagger needs --model end-to-end with --mentions predicted")
    if request.treebank and not network.tagger:
        raise UserError("--treebank trains a tagger; set network.tagger = true in --config")
    if request.init is None and (config.encoder or network.context_encoder):
        require_extra("transformers", "transformers")


def _get_inherited_settings(parent: ModelMetadata | None) -> Table:
    if parent is None:
        return {}
    network = asdict(parent.network)
    return {"model": parent.model, "mentions": parent.mentions, "encoder": parent.encoder, "network": network}


def _check_compatible(config: Config, parent: ModelMetadata) -> None:
    adjustable = {key: getattr(config.network, key) for key in ADJUSTABLE_SETTINGS}
    adjustable["finetune"] |= parent.network.finetune
    expected = asdict(replace(parent.network, **adjustable))
    comparisons = [("model", config.model, parent.model), ("encoder", config.encoder, parent.encoder)]
    comparisons += [(f"network.{key}", value, expected[key]) for key, value in asdict(config.network).items()]
    for key, value, parent_value in comparisons:
        if value != parent_value:
            raise UserError(f"{key}={value} conflicts with the --init model ({parent_value}); remove the setting")


def _resolve_languages(request: TrainingRequest, models: Sequence[ModelMetadata]) -> dict[str, Language]:
    """Return the rules for each language argument: a language file's for its code, else those stored in `models`."""
    languages = {lang: load_language(lang) for _, lang, _ in request.iter_corpora()}
    by_code = {code: model.get_language(code) for model in reversed(models) for code in model.language_rules}
    by_code |= {language.code: language for language in languages.values() if language.is_custom}
    return {lang: by_code.get(language.code, language) for lang, language in languages.items()}


def _check_teacher(teacher: ModelMetadata, codes: Sequence[str]) -> None:
    if teacher.mentions != "predicted":
        raise UserError("the teacher was not trained to find mentions; pass an end-to-end model to --teacher")
    for code in codes:
        if code not in teacher.languages:
            raise UserError(
                f"the teacher knows {', '.join(teacher.languages)}, not {code}; `xlcoref bootstrap` trains one for it"
            )


def _check_vector_languages(codes: Sequence[str], covered: Sequence[str], path: PathName | None) -> None:
    for code in codes:
        if code not in covered:
            hint = "align vectors for it" if path else "use --init base, or --vectors without --init"
            raise UserError(f"the vectors are for {' and '.join(covered)}, not {code}; {hint}", path)


def _check_parsers(request: TrainingRequest, codes: Sequence[str], parent: ModelMetadata | None) -> None:
    names = {load_language(lang).code: str(name) for lang, name in request.parser}
    for code in names.keys() - set(codes):
        raise UserError(f"--parser names {code}, but no corpus does; name a parser for {' or '.join(sorted({*codes}))}")
    if parent or request.init is None:
        for code in dict.fromkeys(codes):
            check_parser(names.get(code) or (parent and parent.parsers.get(code)) or get_default_parser(code))
