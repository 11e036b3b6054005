"""A teacher model's labels for raw text, computed once into a resumable disk cache."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from coref.corpus.view import View, build_view
from coref.encoders.word_features import WordFeature, build_class_mask
from coref.inference.predictor import Predictor
from coref.models.example import ModelInput, Spans
from coref.models.labels import Labels
from coref.models.packing import group_by_words
from coref.models.serialization import get_model_directory
from coref.training import distributed
from coref.training.data import Corpus, TrainingExample
from xlembed.common.files import PathName, compute_sha256, get_cache_directory, write_atomically
from xlembed.common.progress import Progress

CACHE_VERSION = 1
CASE_VARIANT_INTERVAL = 30
"""One passage in this many is also given in upper case, and one in lower case, with the same labels."""


class Teacher:
    """The model `name`, a shipped name or a directory, as a source of training examples."""

    def __init__(self, name: PathName, device: torch.device) -> None:
        self.name, self.device = name, device
        self.model_hash = compute_sha256(get_model_directory(name))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor.load(self.name, self.device)

    def unload(self) -> None:
        """Free the model's memory. It is loaded again if it is needed."""
        vars(self).pop("predictor", None)

    def label_inputs(self, inputs: Sequence[ModelInput], style: str, progress: Progress) -> list[TrainingExample]:
        """Return `inputs` with the teacher's entities, tags and word states in `style`, labelling uncached ones."""
        paths = [self._get_cache_path(model_input.view, style) for model_input in inputs]
        jobs = list(zip(inputs, paths, strict=True))
        if uncached := [job for job in distributed.get_shard(jobs) if not job[1].exists()]:
            packs = list(group_by_words(uncached, lambda job: len(job[0]), self.predictor.pack_words))
            for pack in progress(packs, "labelling"):
                self._label_pack(pack, style)
        distributed.all_gather(None)
        return [self._load_example(model_input, path, style) for model_input, path in jobs]

    def _get_cache_path(self, view: View, style: str) -> Path:
        content = [self.model_hash, style, view.language.code, view.words, view.sentence]
        key = hashlib.sha256(json.dumps(content).encode()).hexdigest()
        return get_cache_directory() / f"teacher-{CACHE_VERSION}" / key[:2] / f"{key}.safetensors"

    def _label_pack(self, jobs: Sequence[tuple[ModelInput, Path]], style: str) -> None:
        outputs = self.predictor.score_inputs([(model_input, None, style) for model_input, _ in jobs])
        thresholds = self.predictor.get_thresholds(style, is_provided=False)
        for (model_input, path), output in zip(jobs, outputs, strict=True):
            labels = Labels.from_view(build_view(output.scored.decode(thresholds), model_input.view.language))
            spans = labels.spans
            assert output.word_states is not None
            tensors = {
                "spans": torch.stack([spans.start, spans.end, spans.head, spans.zero.long(), spans.entity]),
                "singleton": labels.singleton,
                "tags": labels.tags if output.tags is None else output.tags,
                "states": output.word_states.half(),
            }
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(safetensors.torch.save(tensors))

    def _load_example(self, model_input: ModelInput, path: Path, style: str) -> TrainingExample:
        tensors: dict[str, Tensor] = {}
        with suppress(safetensors.SafetensorError):
            tensors = safetensors.torch.load(path.read_bytes())
        if not tensors:
            self._label_pack([(model_input, path)], style)
            tensors = safetensors.torch.load(path.read_bytes())
        start, end, head, zero, entity = tensors["spans"]
        spans = Spans.from_columns(start, end, head, zero.bool(), entity)
        complete = torch.ones(len(model_input), 2, dtype=torch.bool)
        labels = Labels(spans, tensors["singleton"], complete, tensors["tags"], tensors["states"])
        return TrainingExample(model_input, labels, spans[spans.argsort()], style)


def select_passages(texts: Sequence[Corpus], max_words: int | None) -> list[list[ModelInput]]:
    """Return each text's passages, the densest in pronouns first, with about `max_words` in all.

    A text's share is the square root of its size, and what a small text cannot fill goes to the others.
    """
    sizes = [sum(map(len, text.inputs)) for text in texts]
    budget, shares = sum(sizes) if max_words is None else max_words, {}
    ascending = sorted(range(len(texts)), key=sizes.__getitem__)
    for rank, index in enumerate(ascending):
        total_weight = sum(sizes[other] ** 0.5 for other in ascending[rank:])
        shares[index] = min(sizes[index], round(budget * sizes[index] ** 0.5 / total_weight))
        budget -= shares[index]
    ranked = (sorted(text.inputs, key=_compute_pronoun_density, reverse=True) for text in texts)
    return [next(group_by_words(passages, len, shares[index])) for index, passages in enumerate(ranked)]


def _compute_pronoun_density(model_input: ModelInput) -> float:
    features = model_input.features
    is_pronoun = build_class_mask(features[:, WordFeature.CLASS], "pronoun", "possessive")
    return float((is_pronoun & (features[:, WordFeature.PERSON] == 3)).float().mean())


def build_case_variants(examples: Sequence[TrainingExample]) -> list[TrainingExample]:
    """Return upper-cased and lower-cased copies of a few `examples`, since headlines and chats are written so."""
    variants = []
    for offset, change_case in enumerate((str.upper, str.lower), CASE_VARIANT_INTERVAL // 2):
        for example in examples[offset::CASE_VARIANT_INTERVAL]:
            view = replace(example.input.view, words=list(map(change_case, example.input.view.words)))
            variants.append(example._replace(input=ModelInput(view)))
    return variants
