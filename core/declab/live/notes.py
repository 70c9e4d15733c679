"""What a person adds to a run, and which part of it they are looking at. Neither affects training."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from declab.analysis.verdict import Evidence, KEvidence
from declab.spec.snapshots import Array, Snapshot


@dataclass(frozen=True)
class Notes:
    names: dict[int, str] = field(default_factory=dict)  # by cluster
    verdicts: dict[int, Evidence] = field(default_factory=dict)  # by the step that was judged
    scan: tuple[KEvidence, ...] = ()

    def with_name(self, cluster: int, name: str) -> "Notes":
        return replace(self, names={number: text for number, text in (self.names | {cluster: name}).items() if text})

    def with_verdict(self, step: int, evidence: Evidence) -> "Notes":
        return replace(self, verdicts=self.verdicts | {step: evidence})

    def at(self, frame: Snapshot) -> "Notes":
        """Those that still hold for the run cut off at this frame."""
        if frame.q is None:
            return Notes()
        return replace(self, verdicts={step: found for step, found in self.verdicts.items() if step <= frame.step})


@dataclass(frozen=True, eq=False)
class Focus:
    samples: Array = field(default_factory=lambda: np.empty(0, dtype=np.int64))  # lassoed, by their index in the data
    filters: Mapping[str, str] = field(default_factory=dict)  # the Inspect page's controls, by name
