"""Which device, precision and how many threads to compute with."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import torch
import torch.utils.deterministic

from declab.errors import InputError
from declab.nn.cores import requested_device, training_threads


def pick_device(name: str) -> torch.device:
    """`auto` is DECLAB_DEVICE if that is set, else CUDA if it works, else the CPU."""
    chosen = requested_device(name)
    if chosen == "auto":
        chosen = "cuda" if torch.cuda.is_available() else "cpu"
        if fault := _fault(chosen):
            warnings.warn(f"declab is using the CPU, because the GPU failed a trial ({fault}).", stacklevel=1)
            chosen = "cpu"
    elif fault := _fault(chosen):
        asked = f"DECLAB_DEVICE={chosen}" if name == "auto" else f"The device {chosen!r}"
        raise InputError(f"{asked} cannot be used ({fault}). Use auto or cpu.")
    device = torch.device(chosen)
    _repeatable_cuda.needed |= device.type == "cuda"
    return device


def _fault(name: str) -> str | None:
    """Why a device cannot be used, if it cannot."""
    kind, _, number = name.partition(":")
    if int(number or 0) >= torch.get_device_module(kind).device_count():
        return "PyTorch finds no such device on this machine"
    try:
        if kind != "cpu":
            _try_out(name)
    except RuntimeError as error:
        return str(error).partition("\n")[0].rstrip(".")
    return None


@cache
def _try_out(name: str) -> None:
    """A GPU can be listed and still be full, or too old for this build of torch. Uses cuDNN and cuBLAS."""
    x = torch.ones(2, 2, 4, 4, device=name)
    (torch.conv2d(x, x).flatten(1) @ x[0, 0, :2]).sum().item()


def has_bf16(device: torch.device) -> bool:
    """Whether this is a CPU with bf16 instructions; without them bf16 is slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    native = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return device.type == "cpu" and bool(native) and os.environ.get("DECLAB_BF16") != "0"


def mixed_precision(device: torch.device) -> torch.autocast:
    """Takes DCEC's step from 11.3 to 9.3 ms."""
    return torch.autocast("cpu", torch.bfloat16, enabled=has_bf16(device))


@contextmanager
def steady_arithmetic() -> Iterator[None]:
    """Sums depend on the thread count and on CUDA's choice of algorithms, so every interface fixes both."""
    callers_threads = torch.get_num_threads()
    torch.set_num_threads(training_threads())
    torch.set_flush_denormal(True)  # confident assignments breed denormals; this saves 3 to 8% of a step
    try:
        with _repeatable_cuda if _repeatable_cuda.needed else nullcontext():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(callers_threads)


class _RepeatableCuda:
    """Holds torch's process-wide switches from the first thread's entry to the last one's exit.

    cuBLAS needs no CUBLAS_WORKSPACE_CONFIG: torch gives each stream a workspace of its own.
    """

    def __init__(self) -> None:
        self.needed = False  # until a CUDA device is picked
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                # Mode 1 takes the deterministic algorithm where there is one, and warns where there is none.
                mode = max(1, torch.get_deterministic_debug_mode())
                self._callers = _swap_switches(mode, benchmark=False, fill_memory=False)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                _swap_switches(*self._callers)


def _swap_switches(mode: int, benchmark: bool, fill_memory: bool) -> tuple[int, bool, bool]:
    cudnn: Any = torch.backends.cudnn
    memory: Any = torch.utils.deterministic
    before = torch.get_deterministic_debug_mode(), cudnn.benchmark, memory.fill_uninitialized_memory
    torch.set_deterministic_debug_mode(mode)  # use_deterministic_algorithms would import the compiler
    cudnn.benchmark, memory.fill_uninitialized_memory = benchmark, fill_memory
    return before


_repeatable_cuda = _RepeatableCuda()
