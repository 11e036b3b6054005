"""A Hugging Face translation model: Marian, M2M-100, NLLB, mBART-50, MADLAD-400 or T5."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import torch
lazy import transformers

from augment.translators.base import Direction, Translation
from augment.translators.language_tokens import build_language_prompt
from augment.translators.segmentation import bisect_text, split_into_segments
from xlembed.common.errors import UserError, require_extra
from xlembed.common.files import compute_sha256
lazy from coref.encoders.device import get_default_device
lazy from coref.encoders.hub import fetch_files, load_pretrained

MAX_SEQUENCE_LENGTH = 512
BATCH_SUBWORDS = frozendict(cpu=1024, cuda=8192)
MAX_LENGTH_RATIO = 2
"""A translation may have this many times its source's subwords, plus `LENGTH_MARGIN`."""
LENGTH_MARGIN = 16
MIN_WORDS_TO_BISECT = 8


class HuggingFace:
    """The model `name`, on the hub or in a directory. Its weights are loaded on the first cache miss.

    Raises `UserError` if the model cannot be loaded or does not translate in `direction`.
    """

    def __init__(self, direction: Direction, name: str) -> None:
        require_extra("transformers", "transformers")
        self._name = name
        config = load_pretrained(transformers.AutoConfig, name, None, "config")
        if not config.is_encoder_decoder:
            raise UserError(f"{name} is not a translation model; pass a Marian, M2M-100, NLLB or mBART-50 model")
        self._tokenizer = load_pretrained(transformers.AutoTokenizer, name, None, "tokenizer")
        self._max_length = min(MAX_SEQUENCE_LENGTH, getattr(config, "max_position_embeddings", MAX_SEQUENCE_LENGTH))
        self._prompt = build_language_prompt(name, self._tokenizer, config, direction)
        self._language_token_ids = set(map(self._tokenizer.convert_tokens_to_ids, self._prompt.language_tokens))
        self._generation_options: dict[str, int] = {}
        if self._prompt.target_token:
            self._tokenizer.src_lang = self._prompt.source_token.strip("_")
            target_id = self._tokenizer.convert_tokens_to_ids(self._prompt.target_token)
            self._generation_options["forced_bos_token_id"] = target_id

    @cached_property
    def version(self) -> str:
        """The model's revision, and the token or prefix that selects the target language and its region."""
        is_local = Path(self._name).is_dir()
        revision = compute_sha256(self._name) if is_local else fetch_files(self._name, None, "config").name
        return f"{revision} {self._prompt.prefix}{self._prompt.target_token}".strip()

    def translate(self, texts: Sequence[str]) -> Iterator[dict[str, Translation]]:
        lengths = {text: self._count_subwords(text) for text in texts}
        pending = sorted(texts, key=lengths.__getitem__, reverse=True)
        batch_subwords = BATCH_SUBWORDS.get(get_default_device().type, BATCH_SUBWORDS["cpu"])
        while pending:
            batch = pending[: max(1, batch_subwords // lengths[pending[0]])]
            del pending[: len(batch)]
            segmented = [split_into_segments(text, self._is_within_limit) for text in batch]
            translations = iter(self._generate_translations([*segments for segments in segmented]))
            yield {
                text: Translation(_join_segments([next(translations) for _ in segments]))
                for text, segments in zip(batch, segmented, strict=True)
            }

    def close(self) -> None:
        self.__dict__.pop("_model", None)

    @cached_property
    def _model(self) -> Any:
        model = load_pretrained(transformers.AutoModelForSeq2SeqLM, self._name, None, "weights", dtype=torch.float32)
        return model.to(get_default_device())

    def _tokenize_texts(self, texts: Sequence[str], **options: Any) -> Any:
        prompts = [self._prompt.prefix + text for text in texts]
        return self._tokenizer(prompts, split_special_tokens=True, verbose=False, **options)

    def _count_subwords(self, text: str) -> int:
        return len(self._tokenize_texts([text])["input_ids"][0])

    def _is_within_limit(self, text: str) -> bool:
        return MAX_LENGTH_RATIO * self._count_subwords(text) <= self._max_length

    def _generate_translations(self, texts: Sequence[str]) -> list[str]:
        """Translate `texts`. A truncated output is retried in halves, or is empty if its source is too short."""
        inputs = self._tokenize_texts(texts, padding=True, return_tensors="pt").to(get_default_device())
        max_length = min(self._max_length, MAX_LENGTH_RATIO * inputs["input_ids"].shape[1] + LENGTH_MARGIN)
        # A forced end token would hide truncation.
        outputs = self._model.generate(
            **inputs, **self._generation_options, max_length=max_length, do_sample=False, forced_eos_token_id=None
        )
        translations = []
        for text, output in zip(texts, outputs.tolist(), strict=True):
            if self._tokenizer.eos_token_id in output[1:]:
                token_ids = [token_id for token_id in output if token_id not in self._language_token_ids]
                translations.append(self._tokenizer.decode(token_ids, skip_special_tokens=True).strip())
            elif len(text.split()) >= MIN_WORDS_TO_BISECT:
                translations.append(_join_segments(self._generate_translations(bisect_text(text))))
            else:
                translations.append("")
        return translations


def _join_segments(translations: Sequence[str]) -> str:
    return " ".join(translations) if all(translations) else ""
