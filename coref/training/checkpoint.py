"""The trainer's state, and the checkpoint file from which a run resumes."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor

from xlembed.common.errors import UserError
from xlembed.common.files import write_atomically

type Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Epoch:
    """The result of one epoch."""

    phase: int
    loss_name: str
    learning_rate: float
    loss: float
    """The mean per word."""
    dev_conll: float | None


@dataclass
class TrainerState:
    """The next batch to run, and what the schedule needs of the past."""

    phase: int = 0
    epoch: int = 0
    """Within the phase, as are `steps`, `loss_index` and the two counts."""
    batch: int = 0
    epoch_loss: float = 0.0
    """The sum over the batches of this epoch so far."""
    steps: int = 0
    loss_index: int = 0
    epochs_without_improvement: int = 0
    lr_reduction_count: int = 0
    best_score: float | None = None
    history: list[Epoch] = field(default_factory=list)


def save_checkpoint(path: Path, state: TrainerState, groups: dict[str, Weights]) -> None:
    """Atomically write `state` and the named `groups` of tensors, so that a failure leaves the previous file."""
    tensors = {
        f"{group}/{name}": value.detach() for group, weights in groups.items() for name, value in weights.items()
    }
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(safetensors.torch.save(tensors, {"state": json.dumps(asdict(state))}))


def load_checkpoint(path: Path) -> tuple[TrainerState, dict[str, Weights]]:
    """Return what `save_checkpoint` wrote to `path`. Raises `UserError` if the file is corrupt."""
    groups: dict[str, Weights] = {}
    try:
        with safetensors.safe_open(path, "pt") as file:
            table = json.loads(file.metadata()["state"])
            for key in file.keys():  # noqa: SIM118 - not a dict
                group, name = key.split("/", 1)
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
    except safetensors.SafetensorError:
        raise UserError("the checkpoint is corrupt; delete it to train from the start", path) from None
    return TrainerState(**table | {"history": [Epoch(**epoch) for epoch in table["history"]]}), groups
