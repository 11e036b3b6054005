import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from click.testing import CliRunner
from xlcoref.coref import main

from coref.training import trainer
from coref.training.config import load_config
from xlembed.common.errors import UserError

PHASES = {"network": {"dropout": 0.2}, "phases": [{"epochs": 2, "learning_rate": 0.01}, {"epochs": 1}]}


def read_weights(directory):
    return (directory / "weights.safetensors").read_bytes()


def interrupt_at(label):
    def progress(items, current, total=None):
        for number, item in enumerate(items):
            if current == label and number == 3:
                raise KeyboardInterrupt
            yield item

    return progress


@pytest.fixture(scope="module")
def expected_weights(toy):
    toy.train(toy.directory / "unbroken", PHASES)
    return read_weights(toy.directory / "unbroken")


def test_another_seed_gives_another_model(toy, expected_weights, tmp_path):
    toy.train(tmp_path / "model", PHASES, seed=1)
    assert read_weights(tmp_path / "model") != expected_weights


@pytest.mark.parametrize("label", ["phase 1, epoch 1", "phase 1, epoch 2", "phase 2, epoch 1"])
def test_a_resumed_run_ends_as_an_uninterrupted_one(toy, expected_weights, tmp_path, label):
    with pytest.raises(KeyboardInterrupt):
        toy.train(tmp_path / "model", PHASES, progress=interrupt_at(label))
    assert not (tmp_path / "model").exists()
    toy.train(
        tmp_path / "model", PHASES, resume=True, progress=interrupt_at("phase 1, epoch 1" * ("1, epoch 1" not in label))
    )
    assert read_weights(tmp_path / "model") == expected_weights
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_run_resumes_within_an_epoch(toy, expected_weights, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        toy.train(tmp_path / "model", PHASES, progress=interrupt_at("phase 1, epoch 1"))
    monkeypatch.undo()
    with caplog.at_level("INFO", "coref"):
        toy.train(tmp_path / "model", PHASES, resume=True)
    assert "resuming after 0 epochs and 3 batches" in caplog.text
    assert read_weights(tmp_path / "model") == expected_weights


def test_a_full_disk_leaves_the_last_checkpoint(toy, expected_weights, tmp_path, monkeypatch):
    write = Path.write_bytes

    def write_until_full(path, data):
        if list(tmp_path.glob("*.checkpoint")):
            write(path, data[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"checkpoint: .*No space"):
        patch.setattr(Path, "write_bytes", write_until_full)
        toy.train(tmp_path / "model", PHASES)
    assert [path.suffix for path in tmp_path.iterdir()] == [".checkpoint"]
    toy.train(tmp_path / "model", PHASES, resume=True)
    assert read_weights(tmp_path / "model") == expected_weights


def test_a_nan_loss_stops_the_run_and_leaves_the_last_checkpoint(toy, expected_weights, tmp_path, monkeypatch):
    forward = trainer.Objective.forward
    with monkeypatch.context() as patch, pytest.raises(UserError, match="NaN in phase 1, epoch 2"):
        get_loss_factor = lambda: torch.nan if list(tmp_path.glob("*.checkpoint")) else 1  # noqa: E731
        patch.setattr(trainer.Objective, "forward", lambda self, examples: forward(self, examples) * get_loss_factor())
        toy.train(tmp_path / "model", PHASES)
    toy.train(tmp_path / "model", PHASES, resume=True)
    assert read_weights(tmp_path / "model") == expected_weights


def test_the_best_schedule_of_the_thesis_changes_loss_when_dev_stalls_and_reduces_the_learning_rate(
    toy, tmp_path, monkeypatch
):
    scores = iter([50, 60, 55, 61, 58, 57, 56, 55, 0])
    monkeypatch.setattr("coref.training.validation.DevEvaluator.compute_dev_score", lambda self: next(scores))
    phase = {"losses": ["all-pairs", "ranking"], "epochs": 99, "patience": 1, "min_learning_rate": 1e-4}
    history = toy.train(tmp_path / "model", {"phases": [phase], "batch_words": 999}, model="ranker").history
    assert "".join(epoch.loss_name[0] for epoch in history) == "aaarrara"
    assert [epoch.learning_rate for epoch in history] == pytest.approx([1e-3] * 6 + [1e-4] * 2)


def build_command(toy, directory):
    (directory / "small.toml").write_text(
        "batch_words = 60\npack_words = 20\nphases = [{epochs = 2}]\nnetwork = {width = 32, subword_buckets = 256}\n"
    )
    corpora = ["--train", "pt", toy.directory / "test.conllu", "--dev", "pt", toy.directory / "dev.conllu"]
    return list(
        map(str, ["train", *corpora, "--vectors", toy.directory / "aligned", "--config", directory / "small.toml"])
    )


def test_two_processes_under_torchrun_match_one_and_only_one_writes(toy, tmp_path):
    arguments = [*build_command(toy, tmp_path), "--json", "-o"]
    single = CliRunner().invoke(main, [*arguments, str(tmp_path / "one")])
    launch = ["--nproc-per-node=2", "--nnodes=1", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    launch += ["--local-addr=127.0.0.1", "--no-python", Path(sys.executable).with_name("coref")]
    torchrun = [sys.executable, "-m", "torch.distributed.run", *launch, *arguments, tmp_path / "two"]
    batched = subprocess.run(torchrun, capture_output=True, text=True, check=True, timeout=300)
    losses = [[epoch["loss"] for epoch in json.loads(run.stdout)["history"]] for run in (single, batched)]
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)
    one, two = (safetensors.torch.load(read_weights(tmp_path / name)) for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=1e-3, rtol=1e-2)
    assert batched.stderr.count("phase 1, epoch 1") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one", "small.toml", "two"]


def test_a_directory_of_other_files_is_not_replaced(toy, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes.txt").write_text("mine")
    result = CliRunner().invoke(main, [*build_command(toy, tmp_path), "-o", str(tmp_path / "out")])
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "holds notes.txt" in result.stderr


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ({"network": {"widht": 3}}, {}, "did you mean 'width'"),
        ({"network": {"width": 33}}, {}, "width must be"),
        ({"network": {"dropout": 1.0}}, {}, "dropout must be"),
        ({"batch_words": 0}, {}, "batch_words must be"),
        ({"seed": "one"}, {}, "seed must be an integer"),
        ({}, {"vectors": None}, "needs word vectors"),
        ({}, {"model": "ranker", "mentions": "predicted"}, "finds no mentions"),
        ({}, {"finetune": True}, "name one with --encoder"),
        ({}, {"preset": "prazak"}, "unknown preset"),
        ({}, {"device": "cuda:99"}, "device cuda:99 is not available"),
        ({}, {"device": "tpu"}, "unknown device 'tpu'"),
        ({"network": {"lora_rank": 4}}, {}, "lora_rank must be 0 without finetune"),
    ],
)
def test_bad_settings_are_refused_before_training(toy, tmp_path, config, options, message):
    with pytest.raises(UserError, match=message):
        toy.train(tmp_path / "model", config, **options)
    assert not list(tmp_path.iterdir())


def test_arguments_override_the_file_which_overrides_the_preset():
    config = load_config("prazak-konopik", {"seed": 1, "sampling": 0.5}, {"seed": 2, "model": None}, {})
    assert (config.seed, config.sampling, config.network.candidates) == (2, 0.5, "spans")
