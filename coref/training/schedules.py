"""Training recipes as data: a schedule is a list of phases."""

from dataclasses import dataclass, replace
from typing import Literal

from xlembed.common.config import validate_fields

type LossName = Literal["marginal", "all-pairs", "top-pairs", "ranking"]


@dataclass(frozen=True)
class Phase:
    """A stage of training, which starts from the best weights so far. docs/training.md explains each key."""

    corpora: Literal["train", "pretrain", "both"] = "train"
    losses: tuple[LossName, ...] = ("marginal",)
    turn: int = 0
    epochs: int = 10
    learning_rate: float = 1e-3
    encoder_learning_rate: float = 0.0
    patience: int | None = None
    min_learning_rate: float = 1e-8
    warmup_steps: int = 30

    def __post_init__(self) -> None:
        validate_fields(self, "a list of one loss or more", bool, "losses")
        validate_fields(self, "above 0", lambda value: value > 0, "epochs", "learning_rate", "warmup_steps")
        validate_fields(
            self, "at least 0", lambda value: (value or 0) >= 0, "turn", "encoder_learning_rate", "patience"
        )


_THESIS_PHASE = Phase(epochs=1000, patience=5)
_ALTERNATING_PHASE = Phase(losses=("all-pairs", "ranking"), epochs=20, patience=2, min_learning_rate=1e-4)
FINETUNING_PHASE = Phase(epochs=10, learning_rate=2e-4, encoder_learning_rate=1e-5)
"""What `--finetune` adds to a schedule that leaves the encoder frozen."""

SCHEDULES: frozendict[str, tuple[Phase, ...]] = frozendict(
    {
        "single": (Phase(epochs=12),),
        "joint": (Phase("both", epochs=4), Phase(epochs=5, learning_rate=4e-4)),
        "adapt": (Phase(epochs=10, learning_rate=2e-4),),
        "ranker": (replace(_ALTERNATING_PHASE, corpora="pretrain", epochs=4), _ALTERNATING_PHASE),
        "three-phases": tuple(replace(_THESIS_PHASE, losses=(loss,)) for loss in ("all-pairs", "top-pairs", "ranking")),
        "two-phases": tuple(replace(_THESIS_PHASE, losses=(loss,)) for loss in ("all-pairs", "ranking")),
        "alternate-every-five": (replace(_THESIS_PHASE, losses=("all-pairs", "ranking"), turn=5),),
        "alternate-on-stall": (replace(_THESIS_PHASE, losses=("all-pairs", "ranking")),),
    }
)
