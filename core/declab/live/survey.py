"""Every sample of a run at one frame. A frame alone knows the clusters of all, but little else beyond the watched."""

from dataclasses import dataclass, replace

from declab.analysis.placement import Placement
from declab.spec.snapshots import WATCHED, Detail, Snapshot


@dataclass(frozen=True, eq=False)
class Survey:
    moment: tuple[int, int] | None  # the frame's step, and its number of changes
    detail: Detail
    placement: Placement | None  # None if every sample is watched

    @classmethod
    def of(cls, frame: Snapshot, detail: Detail) -> "Survey":
        return cls((frame.step, frame.n_changes), detail, Placement.of(detail.z) if len(detail.z) > WATCHED else None)

    def is_of(self, frame: Snapshot) -> bool:
        return self.moment == (frame.step, frame.n_changes)

    def outdated(self) -> "Survey":
        """For another run on the same data, whose samples it can place until that has a survey of its own."""
        return replace(self, moment=None)
