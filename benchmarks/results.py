"""The results file: a JSON line for each measurement, so that an interrupted benchmark resumes."""

import json
import os
import platform
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).with_name("results.jsonl")
Result = dict[str, Any]


@dataclass(frozen=True)
class Case:
    suite: str
    key: dict[str, Any]
    measure: Callable[[], Result]

    def among(self, rows: list[Result]) -> bool:
        return any(row["suite"] == self.suite and row["key"] == self.key for row in rows)


def read(path: Path = RESULTS) -> list[Result]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def append(path: Path, case: Case, result: Result) -> None:
    with path.open("a") as file:
        file.write(json.dumps({"suite": case.suite, "key": case.key, **_rounded(result), "machine": machine()}) + "\n")


def machine() -> str:
    import torch

    from declab.nn.cores import training_threads
    from declab.nn.hardware import has_bf16, pick_device

    device = pick_device("auto")
    name = torch.cuda.get_device_name() if device.type == "cuda" else torch.cpu.get_capabilities().get("cpu_name")
    precision = "bf16" if has_bf16(device) else "fp32"
    threads = f"{training_threads()} of {os.cpu_count()} cores"
    return f"{name or platform.machine()}, {threads}, {precision}, torch {torch.__version__.split('+')[0]}"


def _rounded(result: Result) -> Result:
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in result.items()}
