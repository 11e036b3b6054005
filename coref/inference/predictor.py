"""Prediction with a trained model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Self

import torch
from torch import Tensor

from coref.corpus.document import Document
from coref.corpus.plain import remove_coreference
from coref.corpus.view import build_view
from coref.encoders.device import resolve_device
from coref.inference.options import PredictionOptions
from coref.inference.scored_document import ScoredDocument
from coref.inference.threads import map_in_threads
from coref.models.base import CorefModel
from coref.models.decoder import Thresholds
from coref.models.end_to_end import EndToEnd
from coref.models.example import ModelInput, ProvidedMentions, Spans
from coref.models.mentions.parser import Parser, get_default_parser
from coref.models.modules.tagger import attach_tags
from coref.models.packing import GPU_PACK_WORDS, PackedBatch, group_by_words
from coref.models.serialization import ModelMetadata, load_model
from coref.models.settings import MentionSource
from coref.text.language import Language
from xlembed.common.errors import UserError
from xlembed.common.files import PathName

TAGGER_MODEL = "base"
"""The shipped model whose tagger serves models that have none."""

type PredictionJob = tuple[Document, PredictionOptions]
type PreparedDocument = tuple[ModelInput, ProvidedMentions | None, str]
"""A document's model input, its provided mentions and the style to predict in."""


@dataclass(frozen=True)
class DocumentOutput:
    """A model's output for one document, on the CPU."""

    scored: ScoredDocument
    word_states: Tensor | None
    tags: Tensor | None


class Predictor:
    """A model with its metadata. On a CPU each document is a batch of its own, so no result depends on another."""

    def __init__(self, network: CorefModel, metadata: ModelMetadata) -> None:
        self.network, self.metadata = network, metadata
        self.languages, self.styles = metadata.languages, metadata.styles
        self.default_language = metadata.default_language
        self.tagger = network.tagger if isinstance(network, EndToEnd) else None
        self.pack_words = 0 if network.device.type == "cpu" else GPU_PACK_WORDS
        self._parsers: dict[str, Parser] = {}

    @classmethod
    def load(cls, model: PathName, device: str | torch.device | None = None) -> Self:
        """Load `model`, a shipped name or a directory, on `device`. Raises `UserError` if either is invalid."""
        return cls(*load_model(model, resolve_device(device)))

    def get_language(self, lang: PathName) -> Language:
        """Return the rules for the language code or file `lang`, preferring those stored in the model."""
        return self.metadata.get_language(lang)

    def use_parser(self, lang: str, name: PathName) -> None:
        """Take the rule-based mentions of `lang` from the spaCy pipeline `name`, a package or a directory."""
        code = self.get_language(lang).code
        self._parsers[code] = Parser(str(name), code)

    def get_parser(self, code: str) -> Parser:
        """Return the parser from `use_parser`, else the one that the model was trained with, else the default."""
        if code not in self._parsers:
            self._parsers[code] = Parser(self.metadata.parsers.get(code) or get_default_parser(code), code)
        return self._parsers[code]

    def get_thresholds(self, style: str, is_provided: bool) -> Thresholds:
        """Return the thresholds that were tuned for `style` with provided or detected mentions, else the defaults."""
        matches = (tuned for tuned in self.metadata.tuned if (tuned.style, tuned.given) == (style, is_provided))
        return next((tuned.thresholds for tuned in matches), Thresholds())

    def resolve_options(
        self,
        language: Language,
        mentions: MentionSource | None = None,
        style: str | None = None,
        heads_only: bool = False,
    ) -> PredictionOptions:
        """Fill in the model's defaults. Raises `UserError` for a `language`, `mentions` or `style` that it lacks."""
        if language.code not in self.languages:
            known = ", ".join(self.languages)
            raise UserError(f"the model does not know the language {language.code}; it knows {known}")
        if style is not None and style not in self.styles:
            raise UserError(f"the model does not know the style {style}; it knows {', '.join(self.styles)}")
        if mentions == "predicted" and self.metadata.mentions != "predicted":
            raise UserError("the model was not trained to find mentions; use --mentions gold, or another model")
        mentions = mentions or self.metadata.mentions
        if mentions == "rules":
            self.get_parser(language.code)
        return PredictionOptions(language, mentions, style or self.metadata.default_style, heads_only)

    def __call__(
        self,
        document: Document,
        lang: str,
        mentions: MentionSource | None = None,
        style: str | None = None,
        heads_only: bool = False,
    ) -> Document:
        """Call `resolve_options`, and then `predict` on `document`."""
        return self.predict(document, self.resolve_options(self.get_language(lang), mentions, style, heads_only))

    def predict(self, document: Document, options: PredictionOptions) -> Document:
        """Return a copy of `document` with the model's entities and tags. Its labels serve only as gold boundaries."""
        return self._predict_pack([(document, options)])[0][0]

    def predict_all(self, jobs: Iterable[PredictionJob], read_ahead: bool = False) -> Iterator[PredictionJob]:
        """Yield each predicted document of `jobs` with its options, in order.

        With `read_ahead`, a GPU packs several documents into a batch, and a CPU gives each core a document.
        """
        packs = group_by_words(jobs, _count_job_words, self.pack_words if read_ahead else 0)
        if read_ahead and self._supports_threads:
            return chain.from_iterable(
                map_in_threads(self._predict_pack, packs, lambda pack: _count_job_words(pack[0]))
            )
        return chain.from_iterable(map(self._predict_pack, packs))

    @property
    def _supports_threads(self) -> bool:
        """Threads cannot share a spaCy pipeline, or a frozen encoder that is loaded on first use."""
        settings = self.network.settings
        has_frozen_encoder = settings.context_encoder or (self.metadata.encoder and not settings.finetune)
        return not (self.pack_words or self._parsers or has_frozen_encoder)

    def tag(self, document: Document, language: Language) -> Document:
        """Return a copy of `document` with `Word.tags`, from a shipped model's tagger if this model has none.

        The tagger's encoder is multilingual, so `language` need not be one that it was trained on.
        """
        predictor = self if self.tagger else _load_tagger_model(self.network.device)
        model_input = ModelInput(build_view(document, language))
        if not len(model_input):
            return document
        no_mentions = ProvidedMentions([], Spans.from_spans([]))
        return predictor.score_inputs([(model_input, no_mentions, predictor.styles[0])])[0].scored.view.document

    def prepare_document(self, document: Document, options: PredictionOptions) -> PreparedDocument:
        """Return the model's input for `document` under `options`."""
        view = build_view(replace(remove_coreference(document), style=options.style), options.language)
        provided = None
        if options.mentions == "rules":
            provided = ProvidedMentions.locate(view, self.get_parser(options.language.code).find_mentions(view))
        elif options.mentions == "gold":
            provided = ProvidedMentions.locate(view, [mention for _, mention in document.iter_mentions()])
        return ModelInput(view), provided, options.style

    @torch.no_grad()
    def score_inputs(self, documents: Sequence[PreparedDocument]) -> list[DocumentOutput]:
        """Run the model on one packed batch of non-empty `documents`, which all have provided mentions or none."""
        inputs, provided, styles = zip(*documents, strict=True)
        batch, spans = PackedBatch(inputs, list(map(self.styles.index, styles)), self.network.device), None
        if provided[0] is not None:
            shifted = [mentions.spans.shift(offset) for mentions, offset in zip(provided, batch.offsets, strict=False)]
            spans = Spans.concatenate(shifted).to(batch.device)
        output = self.network.score_antecedents(batch, spans)
        states = None if output.word_states is None else output.word_states.cpu()
        tags = probabilities = None
        if self.tagger and output.word_states is not None:
            tags, probabilities = (tensor.cpu() for tensor in self.tagger.predict_tags(output.word_states))
        outputs, is_pooled = [], self.network.settings.decoding == "entity"
        for index, scores in enumerate(output.scores.split_documents(batch.offsets)):
            view, rows = inputs[index].view, slice(*batch.offsets[index : index + 2])
            if tags is not None and probabilities is not None:
                view = replace(view, document=attach_tags(view, tags[rows], probabilities[rows]))
            scored = ScoredDocument(view, scores, provided[index], is_pooled)
            outputs.append(DocumentOutput(scored, *(None if part is None else part[rows] for part in (states, tags))))
        return outputs

    def _predict_pack(self, jobs: Sequence[PredictionJob]) -> list[PredictionJob]:
        if len({options.mentions for _, options in jobs}) > 1:
            return [*self._predict_pack([job]) for job in jobs]
        prepared = [self.prepare_document(*job) for job in jobs]
        non_empty = [document for document in prepared if len(document[0])]
        outputs = iter(self.score_inputs(non_empty) if non_empty else ())
        results = []
        for (model_input, provided, style), (_, options) in zip(prepared, jobs, strict=True):
            document = model_input.view.document
            if len(model_input):
                thresholds = self.get_thresholds(style, provided is not None)
                document = next(outputs).scored.decode(thresholds, options.heads_only)
            results.append((document, options))
        return results


def _count_job_words(job: PredictionJob) -> int:
    return len(job[0].words)


@cache
def _load_tagger_model(device: torch.device) -> Predictor:
    return Predictor.load(TAGGER_MODEL, device)
