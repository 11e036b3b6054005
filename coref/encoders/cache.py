"""The on-disk cache of a frozen encoder's hidden states, with one file for each text."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from coref.encoders.transformer import Transformer
from xlembed.common.files import get_cache_directory, write_atomically
from xlembed.common.progress import Progress

FORMAT_VERSION = 1


def get_cache_path(transformer: Transformer, words: Sequence[str]) -> Path:
    """Return the file for the states of `words`. It holds vectors only, and its name is a hash."""
    key = hashlib.sha256(json.dumps([transformer.identity, list(words)]).encode()).hexdigest()
    return get_cache_directory() / f"encoder-{FORMAT_VERSION}" / key[:2] / f"{key}.safetensors"


def load_or_encode(transformer: Transformer, words: Sequence[str]) -> Tensor:
    """Return `transformer.encode` of `words` in bfloat16: [words, layers, hidden size]. A corrupt file is rebuilt."""
    path = get_cache_path(transformer, words)
    with suppress(FileNotFoundError, safetensors.SafetensorError):
        return safetensors.torch.load_file(path)["states"].to(transformer.device)
    states = transformer.encode([words])[0].to(torch.bfloat16)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(safetensors.torch.save({"states": states}))
    return states


def fill_cache(transformer: Transformer, texts: Sequence[Sequence[str]], progress: Progress) -> None:
    """Encode and cache those of `texts`, each a sequence of words, that are not cached yet."""
    for words in progress([words for words in texts if not get_cache_path(transformer, words).exists()], "encoding"):
        load_or_encode(transformer, words)
