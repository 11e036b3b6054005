"""The options of one prediction, resolved against a model."""

from dataclasses import dataclass

from coref.models.settings import MentionSource
from coref.text.language import Language


@dataclass(frozen=True, slots=True)
class PredictionOptions:
    """Validated options with the model's defaults filled in. `Predictor.resolve_options` creates them."""

    language: Language
    mentions: MentionSource
    style: str
    heads_only: bool = False
    """Reduce each mention to its head."""
