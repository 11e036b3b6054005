"""The schema of `recipes.toml`, which holds the training settings, word budgets and speeds of `xlcoref bootstrap`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlembed.common.config import parse_config, read_toml

RECIPES_PATH = Path(__file__).with_name("recipes.toml")


@dataclass(frozen=True)
class WordBudget:
    """The approximate maximum size of each data set, in words."""

    dev: int
    """Held out and translated, to select the epoch and for the report. At most a fifth of the corpus."""
    translated: int
    source: int
    """Trained on untranslated; 0 for none."""
    text: int
    """Raw text that the teacher labels."""
    replay: int
    """Translated text that is mixed into distillation; 0 for none."""


@dataclass(frozen=True)
class ModelSpeed:
    """Words per second on two CPU cores."""

    train: int
    predict: int


@dataclass(frozen=True)
class Recipe:
    """How to train one type of model."""

    words: WordBudget
    max_epoch_multiplier: int
    """A corpus below the budget gets proportionally more epochs in `train`, up to this factor."""
    words_per_second: ModelSpeed
    train: dict[str, Any]
    """The `config` of the train step. `layers` and `frozen_layers` apply only to the `encoder` named here."""
    distill: dict[str, Any]
    """The `config` of the distill step, whose student is initialised from its teacher."""


@dataclass(frozen=True)
class Speeds:
    """The speeds that do not depend on the model, on two CPU cores."""

    startup_seconds: int
    align_seconds: int
    read_words_per_second: int
    translate_words_per_second: dict[str, int]
    """By translator. Any other gets no estimate."""


@dataclass(frozen=True)
class Recipes:
    """The content of `recipes.toml`."""

    word_aligner: str
    """The encoder that aligns words for a translator that reports no links."""
    encoder: Recipe
    vectors: Recipe
    speeds: Speeds

    def select_recipe(self, has_vectors: bool, has_encoder: bool) -> Recipe:
        """Return the recipe for a run with or without `--vectors` and `--encoder`."""
        return self.vectors if has_vectors and not has_encoder else self.encoder


def load_recipes() -> Recipes:
    """Return the bundled recipes."""
    return parse_config(Recipes, read_toml(RECIPES_PATH), RECIPES_PATH)
