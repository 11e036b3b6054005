"""`coref train` and `coref distill` as functions."""

import hashlib
import json
import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from coref.inference.predictor import Predictor
from coref.models.serialization import MODEL_FORMAT, compress_weights, load_weights, save_model
from coref.models.settings import MentionSource, ModelKind
from coref.training import distributed
from coref.training.checkpoint import Epoch
from coref.training.config import Config, Table
from coref.training.examples import assemble_examples, split_corpora
from coref.training.initialization import adapt_predictor, create_predictor
from coref.training.request import ROLES, Corpora, TrainingRequest, ValidatedRequest, validate_training
from coref.training.teacher import Teacher
from coref.training.trainer import Trainer, TrainingPlan
from coref.training.validation import DevEvaluator
from xlembed.common.files import PathName, compute_sha256
from xlembed.common.progress import Progress, ignore_progress

logger = logging.getLogger(__name__)

STANDARDISATION_DOCUMENTS = 30


@dataclass(frozen=True)
class TrainingResult:
    dev_conll: float | None
    """The stored model's mean CoNLL F1 on the dev corpora."""
    history: list[Epoch]


def train(
    train: Corpora,
    output: PathName,
    *,
    dev: Corpora = (),
    pretrain: Corpora = (),
    treebank: Corpora = (),
    vectors: PathName | None = None,
    encoder: str | None = None,
    model: ModelKind | None = None,
    mentions: MentionSource | None = None,
    parser: Corpora = (),
    preset: str = "default",
    config: PathName | Table | None = None,
    init: PathName | None = None,
    finetune: bool = False,
    seed: int | None = None,
    device: str | None = None,
    resume: bool = False,
    format: str | None = None,
    encoding: str = "utf-8",
    progress: Progress = ignore_progress,
) -> TrainingResult:
    """Train a model on the (language, path) pairs `train`, write it to the directory `output`, and return its scores.

    `dev` selects the epoch and the thresholds, `pretrain` is read before the last phase, and `treebank` trains the
    tagger. The model reads the aligned `vectors`, the Hugging Face `encoder` (trained too if `finetune`), or what the
    model `init` reads. `config`, a TOML file or its table, overrides `preset`; `model`, `mentions` and `seed` override
    both. `parser` names a spaCy pipeline for each language. `resume` continues from this run's checkpoint. `device` is
    `cpu`, `cuda`, `cuda:N` or `mps`. `format` and `encoding` apply to the corpora.

    Raises `UserError` for an invalid argument, setting or file, before training starts.
    """
    arguments = {key: value for key, value in locals().items() if key not in ("output", "progress")}
    return run_training(TrainingRequest(**arguments), output, progress)


def distill(
    teacher: PathName,
    text: Corpora,
    output: PathName,
    *,
    max_words: int | None = None,
    progress: Progress = ignore_progress,
    **options: Any,
) -> TrainingResult:
    """Train a student on the raw `text` as the model `teacher` labels it, write it to `output`, and return its scores.

    `text` has (language, path) pairs, of which the passages densest in pronouns are labelled, up to `max_words`.
    `options` are the keywords of `train`, with `train` itself for gold corpora. Raises `UserError` as `train` does,
    and for a text that is empty or in another language.
    """
    return run_training(TrainingRequest(teacher=teacher, text=text, max_words=max_words, **options), output, progress)


def run_training(request: TrainingRequest, output: PathName, progress: Progress) -> TrainingResult:
    """Validate `request`, load the data, build the model, fit it, and export it to `output`."""
    MODEL_FORMAT.check_replaceable(output, request.list_input_paths())
    run = validate_training(request)
    with distributed.init_process_group(run.device):
        teacher, parent = (
            None if name is None else Teacher(name, run.device) for name in (request.teacher, request.init)
        )
        run = split_corpora(run, teacher)
        predictor = _build_model(run, teacher, parent)
        evaluator = DevEvaluator(predictor, run.corpora["dev"], run.config.mentions)
        hashes = _hash_inputs(run, predictor)
        plan = TrainingPlan(
            run.config,
            run.phases,
            assemble_examples(run, predictor, teacher, parent, progress),
            predictor.styles,
            evaluator.compute_dev_score,
            _get_checkpoint_path(output, run.config, hashes),
        )
        for model in filter(None, (teacher, parent)):
            model.unload()
        _prepare_encoders(run, predictor, plan, evaluator, progress)
        history = _fit(run, predictor, plan, progress)
        result = distributed.run_on_rank_zero(lambda: _export(run, predictor, evaluator, history, hashes, output))
        plan.checkpoint_path.unlink(missing_ok=True)
        return result


def _build_model(run: ValidatedRequest, teacher: Teacher | None, parent: Teacher | None) -> Predictor:
    styles = [document.style for corpus in run.corpora["train"] for document in corpus.documents]
    styles += [teacher.predictor.metadata.default_style] if teacher else []
    styles += [document.style for corpus in run.corpora["pretrain"] for document in corpus.documents]
    if parent:
        predictor = adapt_predictor(run, styles, parent.predictor)
    else:
        predictor = create_predictor(run, styles, teacher.predictor if teacher else None)
    if run.config.mentions == "rules":
        for lang, name in run.request.parser:
            predictor.use_parser(lang, name)
        codes = [corpus.language.code for corpora in run.corpora.values() for corpus in corpora]
        packages = {code: predictor.get_parser(code).package for code in codes}
        predictor.metadata = replace(predictor.metadata, parsers=predictor.metadata.parsers | packages)
    return predictor


def _prepare_encoders(
    run: ValidatedRequest, predictor: Predictor, plan: TrainingPlan, evaluator: DevEvaluator, progress: Progress
) -> None:
    """Cache the states of encoders that no phase trains, and fit a new model's standardisation."""
    network = predictor.network.eval()
    views = [example.input.view for corpus in plan.corpora["both"] for example in corpus]
    if not (network.settings.finetune and any(phase.encoder_learning_rate for phase in run.phases)):
        dev_views = [model_input.view for dev_set in evaluator.dev_sets for model_input, *_ in dev_set.inputs]
        network.precompute(distributed.get_shard(views + dev_views), progress)
    if run.request.init is None:
        for encoder in network.word_encoders:
            encoder.fit_standardisation(views[:: max(1, len(views) // STANDARDISATION_DOCUMENTS)])


def _fit(run: ValidatedRequest, predictor: Predictor, plan: TrainingPlan, progress: Progress) -> list[Epoch]:
    trainer = Trainer(predictor.network, plan, progress)
    if run.request.resume and plan.checkpoint_path.exists():
        trainer.resume()
        logger.info("resuming after %d epochs and %d batches", len(trainer.state.history), trainer.state.batch)
        return trainer.fit()
    if run.request.resume:
        logger.info("no checkpoint matches the inputs and settings, so training starts from the beginning")
    if run.request.init is not None:
        score = distributed.run_on_rank_zero(plan.compute_dev_score)
        if run.request.teacher is None:  # a student's gain on real text may not show on a translated dev corpus
            trainer.state.best_score = score
        if score is not None and distributed.get_rank() == 0:
            logger.info("before training: dev CoNLL F1 %.2f", score)
    return trainer.fit()


def _export(
    run: ValidatedRequest,
    predictor: Predictor,
    evaluator: DevEvaluator,
    history: list[Epoch],
    hashes: Table,
    output: PathName,
) -> TrainingResult:
    weights = compress_weights(predictor.network, run.config.quantise)
    load_weights(predictor.network, weights)  # thresholds and the final score then describe the stored weights
    if run.config.tune_thresholds:
        tuned = [*predictor.metadata.tuned, *evaluator.tune_thresholds()]
        if evaluator.mentions == "predicted":
            tuned += DevEvaluator(predictor, run.corpora["dev"], "gold").tune_thresholds()
        latest = {(thresholds.style, thresholds.given): thresholds for thresholds in tuned}
        predictor.metadata = replace(predictor.metadata, tuned=tuple(latest.values()))
    result = TrainingResult(evaluator.compute_dev_score(), history)
    settings = replace(
        run.config, phases=run.phases, encoder=run.config.encoder and _strip_directory(run.config.encoder)
    )
    record = {"settings": asdict(settings), "inputs": hashes, "metrics": asdict(result)}
    save_model(predictor.network, weights, predictor.metadata, output, record, run.request.list_input_paths())
    return result


def _strip_directory(encoder: str) -> str:
    """Return a hub name as it is, and the last component of a directory's path."""
    return Path(encoder).resolve().name if Path(encoder).is_dir() else encoder


def _hash_inputs(run: ValidatedRequest, predictor: Predictor) -> dict[str, Any]:
    hashes: dict[str, Any] = {
        role: [[corpus.language.code, compute_sha256(corpus.path)] for corpus in run.corpora[role]]
        for role in ROLES
        if getattr(run.request, role)
    }
    hashes |= {option: compute_sha256(directory) for option, directory in run.request.get_directories().items()}
    if run.request.init is None and run.config.encoder and Path(run.config.encoder).is_dir():
        hashes["encoder"] = compute_sha256(run.config.encoder)
    rules = predictor.metadata.language_rules
    extras = {
        "parsers": predictor.metadata.parsers,
        "max_words": run.request.max_words,
        "language_rules": rules and hashlib.sha256(json.dumps(rules).encode()).hexdigest(),
    }
    return hashes | {key: value for key, value in extras.items() if value}


def _get_checkpoint_path(output: PathName, config: Config, hashes: Table) -> Path:
    """Return a path beside `output` that is named by a hash of the run, without its learning rates."""
    phases = tuple(replace(phase, learning_rate=1.0) for phase in config.phases)
    run_hash = hashlib.sha256(json.dumps([asdict(replace(config, phases=phases)), hashes]).encode()).hexdigest()
    directory = Path(output).resolve()
    return directory.with_name(f"{directory.name}.{run_hash[:10]}.checkpoint")
