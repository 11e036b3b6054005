"""Hugging Face model files: from a directory, from the local cache without a request, or else downloaded once."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

lazy import huggingface_hub
lazy import transformers

from xlembed.common.errors import UserError, require_extra

type FileGroup = Literal["config", "tokenizer", "weights"]

_VOCABULARY_FILES = ("tokenizer.json", "*.model", "*.spm", "vocab.txt", "vocab.json")
_TOKENIZER_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt")
_MODEL_SETTINGS = ("config.json", "generation_config.json")
_FILE_PATTERNS: frozendict[str, tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]] = frozendict(
    config=((("config.json",), ()),),
    tokenizer=((_VOCABULARY_FILES, ("config.json", *_TOKENIZER_SETTINGS)),),
    weights=(
        (("model.safetensors", "model-*.safetensors"), (*_MODEL_SETTINGS, "model.safetensors.index.json")),
        (("pytorch_model.bin", "pytorch_model-*.bin"), (*_MODEL_SETTINGS, "pytorch_model.bin.index.json")),
    ),
)
"""For each group, its alternatives in order of preference: patterns of which one must match, and optional ones."""


def fetch_files(name: str, revision: str | None, group: FileGroup) -> Path:
    """Return a local directory with the files in `group` of the model `name`, a hub name or a directory.

    Raises `UserError`, with the cause, if the files are neither cached nor downloadable.
    """
    require_extra("transformers", "transformers")
    if Path(name).is_dir():
        return Path(name)
    cached_config = None
    with suppress(ValueError):  # the download below reports an invalid name
        cached_config = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(cached_config, str) and _has_files(Path(cached_config).parent, group):
        return Path(cached_config).parent
    for required, optional in _FILE_PATTERNS[group]:
        try:
            directory = huggingface_hub.snapshot_download(
                name, revision=revision, allow_patterns=[*required, *optional], ignore_patterns="*/*"
            )
        except (OSError, ValueError) as error:
            raise UserError(f"cannot download {name}; check its name and the network: {_describe(error)}") from None
        if _has_files(Path(directory), group):
            return Path(directory)
    raise UserError(f"the model {name} has no {group} files that PyTorch reads; choose another model")


def _has_files(directory: Path, group: FileGroup) -> bool:
    """Return whether `directory` has one of the alternatives for `group`, with every shard if it has shards."""
    for required, _ in _FILE_PATTERNS[group]:
        if files := [*directory.glob(pattern) for pattern in required]:
            shard_count = re.search(r"-of-(\d+)", files[0].name)
            return not shard_count or len(files) >= int(shard_count[1])
    return False


def fetch_file(name: str, revision: str | None, file_name: str) -> Path:
    """Return the local path of `file_name` in the hub model `name`. Raises `UserError` if it cannot be fetched."""
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(name, file_name, revision=revision), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(name, file_name, revision=revision))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot download {file_name} of {name}: {_describe(error)}") from None


def load_pretrained(auto_class: Any, name: str, revision: str | None, group: FileGroup, **options: Any) -> Any:
    """Call `auto_class.from_pretrained` with `options` on the files from `fetch_files`, without remote code.

    Raises `UserError`, with the cause, if the model cannot be fetched or loaded.
    """
    directory = fetch_files(name, revision, group)
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]  # it lists each unused layer
    try:
        return auto_class.from_pretrained(directory, trust_remote_code=False, **options)
    except (OSError, ValueError, ImportError) as error:
        raise UserError(f"cannot load the {group} of {name}: {_describe(error)}") from None
    finally:
        transformers.logging.set_verbosity(verbosity)


def _describe(error: BaseException) -> str:
    """Return the first line of the root cause of `error`."""
    while error.__cause__ is not None and str(error.__cause__).strip():
        error = error.__cause__
    return str(error).strip().partition("\n")[0] or type(error).__name__
