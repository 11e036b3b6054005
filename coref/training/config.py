"""The settings of a training run, merged from a preset, a TOML file and arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from coref.models.settings import MentionSource, ModelKind, NetworkSettings
from coref.training.schedules import FINETUNING_PHASE, SCHEDULES, Phase
from xlembed.common.config import make_unknown_name_error, parse_config, read_toml, validate_fields
from xlembed.common.errors import UserError
from xlembed.common.files import PathName

type Table = Mapping[str, Any]


@dataclass(frozen=True)
class Config:
    """The keys of a `--config` file. docs/training.md explains each."""

    model: ModelKind = "end-to-end"
    mentions: MentionSource = "predicted"
    encoder: str | None = None
    seed: int = 0
    network: NetworkSettings = field(default_factory=NetworkSettings)
    schedule: str | None = None
    phases: tuple[Phase, ...] = ()
    batch_words: int = 500
    pack_words: int | None = None
    sampling: float = 0.7
    averaging: float = 0.995
    weight_decay: float = 0.05
    tune_thresholds: bool = True
    vocabulary: Literal["all", "training"] = "all"
    quantise: bool = False
    unlabelled_kinds: Literal["ignored", "negative"] = "ignored"
    rehearsal: bool = True

    def __post_init__(self) -> None:
        validate_fields(self, "above 0", lambda value: value is None or value > 0, "batch_words", "pack_words")
        validate_fields(self, "from 0 to 1", lambda value: 0 <= value <= 1, "sampling", "averaging", "weight_decay")
        if self.network.context_encoder and self.model != "ranker":
            raise UserError("context_encoder is a feature of the ranker; use --model ranker, or --encoder")

    def plan_phases(self, has_pretrain: bool, is_adapting: bool, trains_encoder: bool = False) -> tuple[Phase, ...]:
        """Return the phases to run, without those for pre-training corpora unless `has_pretrain`.

        `is_adapting` selects the default schedule of `--init`. `trains_encoder` adds a fine-tuning phase if no phase
        trains the encoder. Raises `UserError` if the schedule is unknown or does not fit the corpora.
        """
        name = self.schedule or ("joint" if has_pretrain else "adapt" if is_adapting else "single")
        if name not in SCHEDULES:
            raise make_unknown_name_error("schedule", name, SCHEDULES)
        phases = tuple(phase for phase in self.phases or SCHEDULES[name] if has_pretrain or phase.corpora != "pretrain")
        if has_pretrain and all(phase.corpora == "train" for phase in phases):
            raise UserError("no phase of the schedule reads the --pretrain corpora; pass them with --train")
        if not phases:
            raise UserError("every phase of the schedule reads only --pretrain corpora; pass one")
        if trains_encoder and not any(phase.encoder_learning_rate for phase in phases):
            return (*phases, FINETUNING_PHASE)
        return phases


MODEL_DEFAULTS: frozendict[str, Table] = frozendict(
    {
        "end-to-end": {},
        "ranker": {"mentions": "gold", "schedule": "ranker", "network": {"width": 128, "antecedents": 64}},
    }
)
PRESETS: frozendict[str, Table] = frozendict(
    {
        "default": {},
        "thesis": {
            "model": "ranker",
            "schedule": "alternate-on-stall",
            "vocabulary": "training",
            "sampling": 1.0,
            "averaging": 0.0,
            "weight_decay": 0.0,
            "tune_thresholds": False,
            "network": {"extra_features": False, "decoding": "best", "namesakes": 8},
        },
        "prazak-konopik": {"sampling": 1.0, "network": {"candidates": "spans", "candidates_per_word": 0.4}},
    }
)


def load_config(preset: str, config: PathName | Table | None, arguments: Table, inherited: Table) -> Config:
    """Return the settings from, in rising priority: the defaults, `inherited`, `preset`, `config` and `arguments`.

    `config` is a TOML file or its table. Raises `UserError` for an unknown preset, key or value.
    """
    if preset not in PRESETS:
        raise make_unknown_name_error("preset", preset, PRESETS)
    path, table = (None, config or {}) if config is None or isinstance(config, Mapping) else (config, read_toml(config))
    overrides = merge_tables(inherited, PRESETS[preset], table, arguments)
    defaults = MODEL_DEFAULTS[parse_config(Config, overrides, path).model]
    return parse_config(Config, merge_tables(defaults, overrides), path)


def merge_tables(*tables: Table) -> dict[str, Any]:
    """Merge `tables` recursively. Later values take priority, and None counts as absent."""
    result: dict[str, Any] = {}
    for table in tables:
        for key, value in table.items():
            if isinstance(value, Mapping):
                result[key] = merge_tables(result[key] if isinstance(result.get(key), Mapping) else {}, value)
            elif value is not None:
                result[key] = value
    return result
