"""Which device, precision and how many threads to compute with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from declab.engine.cores import training_threads
from declab.errors import InputError


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    kind, _, number = name.partition(":")
    present = {"cpu": lambda: 1, "cuda": torch.cuda.device_count, "mps": torch.mps.device_count}
    if kind not in present or (number and not number.isdigit()):
        raise InputError(f"device must be auto, cpu, cuda, cuda:N or mps; got {name!r}.")
    if int(number or 0) >= present[kind]():
        raise InputError(f"This machine has no device {name!r}. Use auto or cpu.")
    return torch.device(name)


def has_bf16(device: torch.device) -> bool:
    """Whether this is a CPU with bf16 instructions; without them bf16 is slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    native = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return device.type == "cpu" and bool(native) and os.environ.get("DECLAB_BF16") != "0"


@contextmanager
def steady_arithmetic() -> Iterator[None]:
    """Sums depend on the thread count, so every interface trains with the same one."""
    callers_threads = torch.get_num_threads()
    torch.set_num_threads(training_threads())
    torch.set_flush_denormal(True)  # confident assignments breed denormals, which are slow
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(callers_threads)
