"""Where an encoder runs, and in what precision. Nothing here imports PyTorch before an encoder has."""

import os
import sys
from typing import Any

from seqbp.errors import SeqbpError
from seqbp.models.encoders.source import first_line

DEVICE, BFLOAT16 = "SEQBP_DEVICE", "SEQBP_BFLOAT16"  # environment variables that overrule the choices


def best_device() -> Any:
    import torch

    found = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    name = os.environ.get(DEVICE) or found
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SeqbpError(f"cannot use the device {name!r} ({first_line(error)}); set {DEVICE} to cpu") from None


def wants_bfloat16(device: Any) -> bool:
    """Only where the hardware has instructions for it. Elsewhere it is emulated, and far slower."""
    import torch

    if choice := os.environ.get(BFLOAT16):
        if choice not in ("0", "1"):
            raise SeqbpError(f"{BFLOAT16} must be 0 or 1, not {choice!r}")
        return choice == "1"
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def holds_a_gpu() -> bool:
    """A forked process cannot use its parent's."""
    return "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()


def keep_to_one_thread() -> None:
    """For a worker process of seqbp's own. After a fork, PyTorch would wait for threads that are gone."""
    os.environ["OMP_NUM_THREADS"] = "1"
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
