"""Device selection, and the precision of matrix multiplications on each device."""

import re
from functools import cache

import torch

from xlembed.common.errors import UserError


def get_default_device() -> torch.device:
    """Return the CUDA device if there is one, else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def resolve_device(name: str | torch.device | None) -> torch.device:
    """Return the device `name`: `cpu`, `cuda`, `cuda:N`, `mps`, or the default for None and `auto`.

    Raises `UserError` if the name is invalid or the device is absent.
    """
    if name is None or name == "auto":
        return get_default_device()
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", str(name)):
        raise UserError(f"unknown device {str(name)!r}; choose cpu, cuda, cuda:N or mps")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (gpu_count := torch.cuda.device_count()):
        raise UserError(f"device {device} is not available: PyTorch finds {gpu_count} CUDA GPUs; use --device cpu")
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise UserError("device mps is not available: PyTorch finds no Apple GPU; use --device cpu")
    return device


@cache
def get_encoder_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` multiplies it natively, else float32. Emulation is hundreds of times slower."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if is_native else torch.float32


def get_compute_dtype(device: torch.device) -> torch.dtype:
    """Return the dtype of the layers above the encoder, which are too small to gain from bfloat16 on a GPU."""
    return get_encoder_dtype(device) if device.type == "cpu" else torch.float32


def seed_device(seed: int, device: torch.device) -> None:
    """Seed the CPU and `device`. `torch.manual_seed` spends a millisecond on the absent devices."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)
