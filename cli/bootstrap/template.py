"""Generation of the pipeline file for a bootstrap run."""

import math
import re
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import tomli_w

from coref.text.language import load_language
from coref.training.config import merge_tables
from xlembed.common.errors import UserError

from .inputs import BootstrapOptions, CorpusSize
from .recipe import Recipe, WordBudget

MIN_PART_COUNT = 5
"""The dev set is one part, so at most a fifth of a corpus of five documents or more."""
_TRANSLATORS_WITH_LINKS = ("apertium", "lexicon")
_MULTILINE_PAIR = re.compile(r'\[\n {8}(".*"),\n {8}(".*"),\n {4}\]')
"""A `[LANG, FILE]` pair, which tomli-w spreads over four lines."""
_HEADER = """\
# Written by `xlcoref bootstrap`. Edit it, then repeat that command: it keeps the edits and reruns only the steps
# that they affect. Delete it to get the default again. docs/pipelines.md describes the format.

output = "."
"""


@dataclass(frozen=True)
class _Split:
    """A corpus split round-robin into `part_count` parts: the first is dev, and training uses some others."""

    part_count: int
    words_per_part: float
    translated_count: int
    source_count: int


def generate_pipeline(options: BootstrapOptions, size: CorpusSize, recipe: Recipe, word_aligner: str) -> str:
    """Return the TOML text of the pipeline that applies `recipe` to `options`, for a corpus of `size`.

    `word_aligner` is the encoder for a translator without word links, unless `options` names one.
    Raises `UserError` if the dev set or the training set would have no labelled document.
    """
    writer = _PipelineWriter(options, recipe, _split_corpus(options, size, recipe.words))
    writer.add_data_steps(options.encoder or word_aligner)
    if options.vectors:
        writer.add_alignment_step()
    writer.add_training_step()
    if options.text:
        writer.add_distillation_steps()
    writer.add_evaluation_steps()
    return "\n".join([_HEADER, *writer.sections])


def _split_corpus(options: BootstrapOptions, size: CorpusSize, budget: WordBudget) -> _Split:
    part_count = min(size.document_count, max(MIN_PART_COUNT, round(size.word_count / budget.dev)))
    words_per_part = size.word_count / part_count
    translated_count, source_count = (
        min(part_count - 1, math.ceil(word_count / words_per_part)) for word_count in (budget.translated, budget.source)
    )
    labelled_parts = {index % part_count for index in size.labelled_indices}
    if 0 not in labelled_parts or labelled_parts.isdisjoint(range(1, translated_count + 1)):
        raise UserError(
            f"only {len(size.labelled_indices)} of {size.document_count} documents have coreference labels, which "
            "leaves the dev set or the training set without any; remove the unlabelled documents",
            options.corpus,
        )
    return _Split(part_count, words_per_part, translated_count, source_count)


class _PipelineWriter:
    """Collects one commented TOML section per step."""

    def __init__(self, options: BootstrapOptions, recipe: Recipe, split: _Split) -> None:
        self.options, self.recipe, self.split = options, recipe, split
        self.sections: list[str] = []
        # The lexicon translator looks words up in the alignment, so it cannot also seed it.
        self.uses_lexicon = options.translator == "lexicon"
        self.seeds_alignment = bool(options.vectors) and not options.dictionary and not self.uses_lexicon
        self.encoding = None if options.encoding == "utf-8" else options.encoding

    def add_step(self, stage: str, name: str, comment: str, table: dict[str, Any]) -> None:
        """Append the step `name`, omitting the keys of `table` whose value is None."""
        section = _MULTILINE_PAIR.sub(r"[\1, \2]", tomli_w.dumps({stage: {name: merge_tables(table)}}))
        self.sections.append(f"# {comment}\n{section}")

    def add_data_steps(self, word_aligner: str) -> None:
        options, split, count = self.options, self.split, self.split.part_count
        corpus = {"source": str(options.corpus), "format": options.format, "encoding": self.encoding, "to": "conllu"}
        parts = {
            "dev": (f"1/{count}", f"The held-out documents: the first of every {count}."),
            "train": (f"2-{split.translated_count + 1}/{count}", "The training documents to translate."),
        }
        if split.source_count:
            part = f"{count - split.source_count + 1}-{count}/{count}"
            parts["untranslated"] = part, "The training documents to use in the source language."
        for name, (part, comment) in parts.items():
            self.add_step("convert", name, comment, corpus | {"part": part})
        for name in ("train", "dev"):
            table = {
                "corpus": f"@{name}",
                "from": options.source,
                "to": options.target,
                "translator": options.translator,
                "vectors": "@aligned" if self.uses_lexicon else None,
                "encoder": None if options.translator in _TRANSLATORS_WITH_LINKS else word_aligner,
                "dictionary-output": "{output}/dictionary.tsv" if self.seeds_alignment and name == "train" else None,
            }
            self.add_step("translate", f"{name}-translated", "Translate, and project the labels.", table)

    def add_alignment_step(self) -> None:
        options = self.options
        dictionary = options.dictionary and str(options.dictionary)
        table = {
            "source": str(options.vectors[0]),
            "target": str(options.vectors[1]),
            "from": load_language(options.source).code,
            "to": load_language(options.target).code,
            "dictionary": "@train-translated.dictionary-output" if self.seeds_alignment else dictionary,
        }
        self.add_step("align", "aligned", "Map both languages' word vectors into one space.", table)

    def add_training_step(self) -> None:
        options, split = self.options, self.split
        corpora = [[options.target, "@train-translated"]]
        if split.source_count:
            corpora.append([options.source, "@untranslated"])
        table = {
            "train": corpora,
            "dev": [[options.target, "@dev-translated"]],
            "vectors": "@aligned" if options.vectors else None,
            "device": options.device,
            "config": self._build_training_config(),
        }
        self.add_step("train", "teacher" if options.text else "model", "Train on the projected labels.", table)

    def _build_training_config(self) -> dict[str, Any]:
        recipe, split, config = self.recipe, self.split, deepcopy(self.recipe.train)
        if self.options.encoder not in (None, config.get("encoder")):
            config["encoder"] = self.options.encoder
            for key in ("layers", "frozen_layers"):
                config.get("network", {}).pop(key, None)
        word_count = (split.translated_count + split.source_count) * split.words_per_part
        multiplier = min(
            max(1, (recipe.words.translated + recipe.words.source) / word_count), recipe.max_epoch_multiplier
        )
        for phase in config["phases"]:
            phase["epochs"] = int(phase["epochs"] * multiplier)
        return config

    def add_distillation_steps(self) -> None:
        options, budget = self.options, self.recipe.words
        texts = list(map(str, options.text))
        if self.encoding or options.text_field:
            for index, path in enumerate(texts):
                conversion = {"encoding": self.encoding, "text-field": options.text_field, "to": "jsonl"}
                table = {"source": path, "lang": options.target, **conversion}
                self.add_step("convert", f"text-{index + 1}", "Decode and tokenise the raw text.", table)
            texts = [f"@text-{index + 1}" for index in range(len(texts))]
        if budget.replay:
            part_count = max(1, round(self.split.translated_count * self.split.words_per_part / budget.replay))
            table = {"source": "@train-translated", "part": f"1/{part_count}"}
            self.add_step("convert", "replay", "The translated documents to mix into distillation.", table)
        distillation = {
            "teacher": "@teacher",
            "init": "@teacher",
            "text": [[options.target, text] for text in texts],
            "max-words": budget.text,
            "train": [[options.target, "@replay"]] if budget.replay else None,
            "dev": [[options.target, "@dev-translated"]],
            "device": options.device,
            "config": self.recipe.distill,
        }
        self.add_step("distill", "model", "Label the raw text with the teacher, and train on it.", distillation)

    def add_evaluation_steps(self) -> None:
        target = self.options.target
        self.add_step("convert", "dev-tokens", "Strip all annotations.", {"source": "@dev-translated", "plain": True})
        prediction = {"inputs": "@dev-tokens", "model": "@model", "lang": target, "device": self.options.device}
        self.add_step("predict", "dev-predicted", "Predict from the tokens alone.", prediction)
        scoring = {"gold": "@dev-translated", "predicted": "@dev-predicted", "lang": target}
        self.add_step("score", "dev-score", "An optimistic score: the gold is machine-translated too.", scoring)
