"""The settings that define a model's architecture and losses. They are stored with it."""

from dataclasses import dataclass
from typing import Literal

from xlembed.common.config import validate_fields

type ModelKind = Literal["end-to-end", "ranker"]
type MentionSource = Literal["predicted", "gold", "rules"]


@dataclass(frozen=True)
class NetworkSettings:
    """The `[network]` table of a configuration. docs/training.md explains each key."""

    width: int = 256
    dropout: float = 0.3
    antecedents: int = 20
    window: int = 512
    namesakes: int = 4
    extra_features: bool = True
    decoding: Literal["entity", "best"] = "entity"
    context_encoder: str | None = None
    context_cosine: bool = False

    layers: tuple[int, ...] = ()
    finetune: bool = False
    lora_rank: int = 0
    frozen_layers: int = 0
    encoder_dropout: float = 0.1

    convolutions: int = 2
    lstm_layers: int = 1
    subword_buckets: int = 16384
    trees: bool = True
    tree_loss: float = 0.3
    candidates: Literal["heads", "spans"] = "heads"
    candidates_per_word: float = 0.3
    max_span: int = 30
    head_prediction: Literal["position", "words", "words-or-all"] = "position"
    singletons: Literal["dummy", "mention"] = "dummy"
    mention_loss: float = 1.0
    missed_mention_cost: float = 1.0
    entity_pass: bool = True
    gold_mention_rate: float = 1.0
    tagger: bool = False
    state_loss: float = 1.0

    def __post_init__(self) -> None:
        validate_fields(self, "an even number above 0", lambda value: value > 0 and value % 2 == 0, "width")
        validate_fields(self, "at least 0 and under 1", lambda value: 0 <= value < 0.99, "dropout", "encoder_dropout")
        validate_fields(self, "from 0 to 1", lambda value: 0 <= value <= 1, "gold_mention_rate")
        counts, weights = ("namesakes", "convolutions", "lstm_layers", "lora_rank"), ("mention_loss", "tree_loss")
        validate_fields(self, "at least 0", lambda value: value >= 0, *counts, *weights, "state_loss", "frozen_layers")
        positive = "antecedents", "window", "subword_buckets", "candidates_per_word", "max_span", "missed_mention_cost"
        validate_fields(self, "above 0", lambda value: value > 0, *positive)
        if self.context_encoder is None:
            validate_fields(self, "false without a context_encoder", lambda value: not value, "context_cosine")
        if not self.finetune:
            validate_fields(self, "0 without finetune", lambda value: not value, "lora_rank", "frozen_layers")
