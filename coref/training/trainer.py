"""The training loop: phases of epochs, with averaged weights, dev scoring and checkpoints."""

import logging
import math
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import override

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from coref.encoders.device import seed_device
from coref.models.base import CorefModel, LinkLoss
from coref.models.labels import Labels
from coref.models.packing import GPU_PACK_WORDS, PackedBatch, group_by_words
from coref.training import distributed
from coref.training.checkpoint import Epoch, TrainerState, Weights, load_checkpoint, save_checkpoint
from coref.training.config import Config
from coref.training.data import TrainingExample, sample_epoch
from coref.training.losses import LOSSES
from coref.training.schedules import Phase
from xlembed.common.errors import UserError
from xlembed.common.progress import Progress

logger = logging.getLogger(__name__)

CPU_PACK_WORDS = 1024
CHECKPOINT_INTERVAL_SECONDS = 180
"""Within an epoch. Each epoch also ends with a checkpoint."""
ADAM_STATE_KEYS = ("step", "exp_avg", "exp_avg_sq")


@dataclass(frozen=True)
class TrainingPlan:
    config: Config
    phases: Sequence[Phase]
    corpora: Mapping[str, Sequence[list[TrainingExample]]]
    """The corpora for each value of `Phase.corpora`."""
    styles: Sequence[str]
    compute_dev_score: Callable[[], float | None]
    checkpoint_path: Path


class Objective(nn.Module):
    """The loss of a pack of examples as a forward pass, which is what DistributedDataParallel wraps."""

    def __init__(self, network: CorefModel, link_loss: LinkLoss, plan: TrainingPlan) -> None:
        super().__init__()
        self.network, self.link_loss, self.styles = network, link_loss, plan.styles
        is_joint = plan.config.mentions == "predicted"
        self.compute_loss = network.compute_joint_loss if is_joint else network.compute_link_loss

    @override
    def forward(self, examples: Sequence[TrainingExample]) -> Tensor:
        inputs, labels, provided, styles = zip(*examples, strict=True)
        batch = PackedBatch(inputs, list(map(self.styles.index, styles)), self.network.device)
        return self.compute_loss(batch, *Labels.pack(labels, provided, batch.device), self.link_loss)


class Trainer:
    """Every random draw is seeded from its position in the run, so a resumed run equals an uninterrupted one."""

    def __init__(self, network: CorefModel, plan: TrainingPlan, progress: Progress) -> None:
        self.network, self.plan, self.progress = network, plan, progress
        self.weights: Weights = dict(network.named_parameters())
        self.average, self.best = _copy_weights(self.weights), _copy_weights(self.weights)
        self.state = TrainerState()
        encoder_weights = set(network.encoders.parameters())
        self.optimizer = torch.optim.AdamW(
            [
                {"params": [weight for weight in self.weights.values() if (weight in encoder_weights) == is_encoder]}
                for is_encoder in (False, True)
            ],
            betas=(0.9, 0.99),
            weight_decay=plan.config.weight_decay,
            fused=True,
        )

    def resume(self) -> None:
        """Restore the weights, the optimizer and the state from the plan's checkpoint."""
        self.state, groups = load_checkpoint(self.plan.checkpoint_path)
        for group, weights in (("weights", self.weights), ("average", self.average), ("best", self.best)):
            _assign_weights(weights, groups[group])
        for name in groups.get("step", ()):
            weight = self.weights[name]
            self.optimizer.state[weight] = {key: groups[key][name].to(weight.device) for key in ADAM_STATE_KEYS}

    def fit(self) -> list[Epoch]:
        """Run the remaining epochs, leave the best weights in the network, and return all epochs' results."""
        state = self.state
        while state.phase < len(self.plan.phases):
            phase = self.plan.phases[state.phase]
            loss_name = phase.losses[state.loss_index % len(phase.losses)]
            with _configure_kernels(self.network.device):
                loss, words_per_second = self._run_epoch(phase, LOSSES[loss_name])
            score = distributed.run_on_rank_zero(self._score_average)
            learning_rate = phase.learning_rate * 0.1**state.lr_reduction_count
            state.history.append(Epoch(state.phase + 1, loss_name, learning_rate, loss, score))
            if distributed.get_rank() == 0:
                dev = "" if score is None else f", dev CoNLL F1 {score:.2f}"
                logger.info("%s: %s loss %.4f%s (%.0f words/s)", self._label, loss_name, loss, dev, words_per_second)
            self._advance_schedule(phase, score)
            distributed.run_on_rank_zero(self._save_checkpoint)
        _assign_weights(self.weights, self.best)
        return state.history

    @property
    def _label(self) -> str:
        return f"phase {self.state.phase + 1}, epoch {self.state.epoch + 1}"

    def _run_epoch(self, phase: Phase, link_loss: LinkLoss) -> tuple[float, float]:
        """Run the rest of the current epoch. Returns its mean loss per word, and the words per second."""
        config, state = self.plan.config, self.state
        rng = random.Random(f"{config.seed} {state.phase} {state.epoch}")
        examples = sample_epoch(self.plan.corpora[phase.corpora], config.sampling, rng)
        batches = list(group_by_words(examples, _count_words, config.batch_words))
        word_counts = [sum(map(_count_words, batch)) for batch in batches]
        self.network.train()
        trains_encoder = phase.encoder_learning_rate > 0
        self.network.encoders.requires_grad_(trains_encoder).train(trains_encoder)
        objective: nn.Module = Objective(self.network, link_loss, self.plan)
        if distributed.get_world_size() > 1:
            objective = DistributedDataParallel(objective, find_unused_parameters=True, forward_sync_buffers=False)
        first_batch, start_time = state.batch, time.monotonic()
        checkpoint_time = start_time
        for batch in self.progress(batches[first_batch:], self._label):
            state.epoch_loss += sum(distributed.all_gather(self._accumulate_gradients(objective, batch)))
            self._update_weights(phase, (state.epoch + state.batch / len(batches)) / phase.epochs)
            state.batch += 1
            if distributed.get_rank() == 0 and time.monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS:
                self._save_checkpoint()
                checkpoint_time = time.monotonic()
        seconds = max(time.monotonic() - start_time, 1e-6)
        return state.epoch_loss / sum(word_counts), sum(word_counts[first_batch:]) / seconds

    def _accumulate_gradients(self, objective: nn.Module, batch: list[TrainingExample]) -> float:
        """Run the forward and backward passes on this process's packs of `batch`, and return their loss."""
        config, state, device = self.plan.config, self.state, self.network.device
        world_size = distributed.get_world_size()
        default_pack_words = CPU_PACK_WORDS if device.type == "cpu" else GPU_PACK_WORDS
        pack_words = config.pack_words or min(default_pack_words, config.batch_words // world_size)
        rng = random.Random(f"{config.seed} {state.phase} {state.epoch} {state.batch}")
        packs = [(pack, rng.getrandbits(63)) for pack in group_by_words(batch, _count_words, pack_words)]
        shard = distributed.get_shard(packs)
        shard, loss_weight = (shard, 1) if shard else (packs[:1], 0)  # an idle process must still join the all-reduce
        total_loss = 0.0
        for pack_number, (pack, seed) in enumerate(shard, 1):
            seed_device(seed, device)
            defers_sync = isinstance(objective, DistributedDataParallel) and pack_number < len(shard)
            with objective.no_sync() if defers_sync else nullcontext():  # type: ignore[operator]
                loss = loss_weight * objective(pack)
                (loss * world_size / config.batch_words).backward()
            total_loss += loss.item()
        return total_loss

    @torch.no_grad()
    def _update_weights(self, phase: Phase, fraction_done: float) -> None:
        state = self.state
        state.steps += 1
        if not math.isfinite(torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)):
            raise UserError(
                f"the loss became NaN in {self._label}; the last good checkpoint is kept: "
                "lower the phase's learning_rate, and continue with --resume"
            )
        decay = 1 - fraction_done if phase.patience is None else 0.1**state.lr_reduction_count
        learning_rates = phase.learning_rate, phase.encoder_learning_rate
        for group, learning_rate in zip(self.optimizer.param_groups, learning_rates, strict=True):
            group["lr"] = learning_rate * decay * min(1, state.steps / phase.warmup_steps)
        self.optimizer.step()
        self.optimizer.zero_grad()
        ema_decay = min(self.plan.config.averaging, state.steps / (state.steps + 5))
        torch._foreach_lerp_(list(self.average.values()), list(self.weights.values()), 1 - ema_decay)

    def _score_average(self) -> float | None:
        current = _copy_weights(self.weights)
        _assign_weights(self.weights, self.average)
        score = self.plan.compute_dev_score()
        _assign_weights(self.weights, current)
        return score

    def _advance_schedule(self, phase: Phase, score: float | None) -> None:
        """Keep the best weights, and change the loss, the learning rate or the phase as `phase` and `score` require."""
        state = self.state
        has_improved = score is None or state.best_score is None or score > state.best_score
        if has_improved or score == state.best_score:
            state.best_score = score
            _assign_weights(self.best, self.average)
        state.epoch, state.batch, state.epoch_loss = state.epoch + 1, 0, 0.0
        state.epochs_without_improvement = 0 if has_improved else state.epochs_without_improvement + 1
        if phase.patience is not None and state.epochs_without_improvement > phase.patience:
            state.lr_reduction_count, state.epochs_without_improvement = state.lr_reduction_count + 1, 0
        learning_rate = phase.learning_rate * 0.1**state.lr_reduction_count
        if state.epoch == phase.epochs or (
            state.lr_reduction_count and learning_rate < 0.999 * phase.min_learning_rate
        ):
            state.phase += 1
            state.epoch = state.steps = state.loss_index = 0
            state.epochs_without_improvement = state.lr_reduction_count = 0
            self._restore_best()
        elif len(phase.losses) > 1 and (state.epoch % phase.turn == 0 if phase.turn else not has_improved):
            state.loss_index += 1
            self._restore_best()

    def _restore_best(self) -> None:
        _assign_weights(self.weights, self.best)
        _assign_weights(self.average, self.best)
        self.optimizer.state.clear()

    def _save_checkpoint(self) -> None:
        states = {name: self.optimizer.state.get(weight) for name, weight in self.weights.items()}
        adam_groups = {key: {name: state[key] for name, state in states.items() if state} for key in ADAM_STATE_KEYS}
        groups = {"weights": self.weights, "average": self.average, "best": self.best, **adam_groups}
        save_checkpoint(self.plan.checkpoint_path, self.state, groups)


def _count_words(example: TrainingExample) -> int:
    return len(example.input)


def _copy_weights(weights: Weights) -> Weights:
    return {name: weight.detach().clone() for name, weight in weights.items()}


@torch.no_grad()
def _assign_weights(target: Weights, source: Weights) -> None:
    for name, weight in target.items():
        weight.copy_(source[name])


@contextmanager
def _configure_kernels(device: torch.device) -> Iterator[None]:
    """Use deterministic kernels on a CPU, and TensorFloat-32 on a GPU, where determinism is several times slower."""
    debug_mode, precision = torch.get_deterministic_debug_mode(), torch.backends.cuda.matmul.fp32_precision
    if device.type == "cpu":
        torch.set_deterministic_debug_mode("warn")
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    else:
        torch.backends.cuda.matmul.fp32_precision = "tf32"
    try:
        yield
    finally:
        if device.type == "cpu":
            torch.set_deterministic_debug_mode(debug_mode)
        else:
            torch.backends.cuda.matmul.fp32_precision = precision
