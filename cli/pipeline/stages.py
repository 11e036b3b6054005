"""The step types: the command that each runs, and its validation before any step starts."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import click

from xlembed.common.errors import UserError, require_extra
from xlembed.presets import Settings, build_settings
lazy from augment.engine import resolve_direction
lazy from augment.translators.registry import open_translator
lazy from coref.corpus.formats.registry import FORMATS, detect_format, get_format_by_suffix, read_corpus
lazy from coref.encoders.device import resolve_device
lazy from coref.models.mentions.parser import check_parser
lazy from coref.text.language import load_language
lazy from coref.training.request import TrainingRequest, validate_training
lazy from xlembed.dictionary import read_dictionary

from .. import augment, coref, xlembed

type StepOptions = Mapping[str, Any]
"""A step's values, defaults included, by the parameter names of its command."""
type StepOutputs = Collection[Path]
"""The paths that steps write, which may not exist at validation time."""

_valid_training_corpora: set[tuple[Any, ...]] = set()
"""The training corpora that passed validation, so that the many steps of a grid parse each only once."""


@dataclass(frozen=True)
class Stage:
    """A step type, which runs the command `name` of the click group `group`."""

    program: str
    group: click.Group
    name: str
    get_suffix: Callable[[StepOptions], str]
    """Returns the suffix of the default output path."""
    validate: Callable[[StepOptions, StepOutputs], None]
    summary_template: str | None = None
    """A format string over the `--json` result; None for a command that prints no result."""
    trains_model: bool = False
    """Whether the command takes `--config`, `--seed` and `--resume`."""

    @property
    def command(self) -> click.Command:
        return self.group.commands[self.name]


def _validate_corpora(
    corpora: Iterable[tuple[str | None, Path]], options: StepOptions, step_outputs: StepOutputs
) -> None:
    for language, path in corpora:
        if language:
            load_language(language)
        if path not in step_outputs:
            mtime = path.stat().st_mtime_ns
            _parse_corpus(path, mtime, options.get("format"), options["encoding"], language, options.get("text_field"))


@lru_cache(256)
def _parse_corpus(path: Path, mtime: int, *read_options: Any) -> None:
    """Parse the whole corpus at `path` to find errors, once per `mtime` however many steps read it."""
    for _ in read_corpus(path, *read_options):
        pass


def _validate_align(options: StepOptions, step_outputs: StepOutputs) -> None:
    overrides = {field.name: options[field.name] for field in fields(Settings) if options.get(field.name) is not None}
    build_settings(options["preset"], overrides)
    for path in filter(None, (options["dictionary"], options["evaluation"])):
        if path not in step_outputs:
            read_dictionary(path, encoding=options["encoding"])
    _validate_corpora(options["corpora"], options, step_outputs)


def _validate_convert(options: StepOptions, step_outputs: StepOutputs) -> None:
    _validate_corpora([(options["language"], options["source"])], options, step_outputs)


def _validate_translate(options: StepOptions, step_outputs: StepOutputs) -> None:
    direction = resolve_direction(options["source"], options["target"])
    if not options["translations"] and not (options["translator"] == "lexicon" and options["vectors"]):
        with closing(open_translator(options["translator"], direction)):
            pass
    if options["encoder"]:
        require_extra("transformers", "transformers")
    _validate_corpora([(options["source"], options["corpus"])], options, step_outputs)


def _validate_training(options: StepOptions, step_outputs: StepOutputs) -> None:
    request = TrainingRequest(**{key: value for key, value in options.items() if key not in ("output", "as_json")})
    corpus_keys = {
        (Path(path), Path(path).stat().st_mtime_ns, role, lang, request.format, request.encoding)
        for role, lang, path in request.iter_corpora()
        if path not in step_outputs
    }
    parsed_paths = {path for path, *_ in corpus_keys} - {path for path, *_ in corpus_keys - _valid_training_corpora}
    validate_training(request, lambda path: path in step_outputs or path in parsed_paths)
    _valid_training_corpora.update(corpus_keys)


def _validate_predict(options: StepOptions, step_outputs: StepOutputs) -> None:
    if not options["inputs"]:
        raise UserError("the required key 'inputs' is missing; add it")
    if options["lang"]:
        load_language(options["lang"])
    if options["device"]:
        resolve_device(options["device"])
    if options.get("parser"):
        check_parser(str(options["parser"]))
    if options["on_error"] == "stop":
        _validate_corpora([(options["lang"], path) for path in options["inputs"]], options, step_outputs)


def _validate_score(options: StepOptions, step_outputs: StepOutputs) -> None:
    paths = filter(None, (options["gold"], options["predicted"], options["baseline"]))
    _validate_corpora([(options["language"], path) for path in paths], options, step_outputs)


def _get_corpus_suffix(options: StepOptions) -> str:
    """Return the suffix of the `to` format, else that of a labelled input, else `.conllu`."""
    if options["to"]:
        return FORMATS[options["to"]].suffixes[0] if options["to"] in FORMATS else f".{options['to']}"
    source = options.get("source") or next(iter(options["inputs"]), Path())
    input_format = options["format"] or (detect_format(source) if source.is_dir() else get_format_by_suffix(source))
    return f".{input_format}" if input_format in ("conll", "jsonl") else ".conllu"


_TRAIN_STAGE = Stage(
    "coref", coref.main, "train", lambda _: "", _validate_training, "dev CoNLL F1 {dev_conll:.2f}", trains_model=True
)
STAGES: frozendict[str, Stage] = frozendict(
    align=Stage("xlembed", xlembed.main, "align", lambda _: "", _validate_align, "P@1 {p_at_1:.2f}"),
    convert=Stage("coref", coref.main, "convert", _get_corpus_suffix, _validate_convert),
    translate=Stage(
        "augment", augment.main, "translate", lambda _: ".conllu", _validate_translate, "kept {kept} of {mentions}"
    ),
    train=_TRAIN_STAGE,
    distill=replace(_TRAIN_STAGE, name="distill"),
    predict=Stage("coref", coref.main, "predict", _get_corpus_suffix, _validate_predict),
    score=Stage("coref", coref.main, "score", lambda _: ".json", _validate_score, "CoNLL F1 {conll:.2f}"),
)
"""In execution order, for steps that do not depend on each other."""
