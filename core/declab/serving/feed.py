"""One browser's connection to a board: gestures come in, in the order they were made, and changed panels go out."""

import secrets
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np

from declab.data.dataset import Dataset
from declab.errors import InputError
from declab.figures.style import to_json
from declab.figures.thumbnails import first_sheet, sample_sheet
from declab.serving.board import Board, Gesture

_MOST_FACES = 2000  # in one request
_SERVER = secrets.token_hex(8)  # by which a browser notices a restart


class _Handover(NamedTuple):
    """A gesture that put another run on show."""

    number: int
    old: str
    new: str


class Feed:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._done = 0  # the number of the last gesture that was carried out or refused
        self._handovers: list[_Handover] = []
        self._version: Hashable = None
        self._sent: dict[str, str] = {}
        self._samples_of: Dataset | None = None

    def take(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        """Carries out one gesture, and returns what the browser must be told at once, if anything.

        A quick hand can click DEC and move α before the screen shows the new run. The gesture then still names the
        old one, and is passed on along the handovers that its screen had not yet `seen`.
        """
        if "faces" in sent:  # no gesture, but a request for more of the samples' pictures and captions
            dataset, samples = self._samples_of, np.array(sent["faces"][:_MOST_FACES], dtype=int)
            return (
                {"faces": sample_sheet(dataset, samples[(samples >= 0) & (samples < len(dataset))])} if dataset else {}
            )
        self._handovers = [handover for handover in self._handovers if handover.number > sent["seen"]]
        subject, offered = sent["subject"], self._board.download
        for handover in self._handovers:
            subject = handover.new if subject == handover.old else subject
        try:
            led_to = self._board.act(Gesture(subject, sent["name"], sent.get("value")))
            if led_to != subject:
                self._handovers.append(_Handover(sent["number"], subject, led_to))
        except InputError as error:
            return {"notice": str(error)}
        finally:
            self._done = sent["number"]
        return {} if self._board.download is offered else {"download": True}

    @property
    def has_news(self) -> bool:
        return self._version != (self._done, self._board.version())

    def news(self) -> str:
        """JSON for the browser, in which the panels that it already has are null."""
        self._version = (done := self._done), self._board.version()
        state, content = self._board.state(), self._board.content()
        panels = {name: to_json(panel) for name, panel in content.panels.items()}
        changed = ",".join(
            f'"{name}":{"null" if self._sent.get(name) == text else text}' for name, text in panels.items()
        )
        rest: dict[str, Any] = {
            "layout": content.layout,
            "subject": content.subject,
            "zoomScope": content.zoom_scope,
            "link": content.link and f"?{urlencode(content.link)}",
            "done": done,
            "state": state,
            "server": _SERVER,
        }
        if self._samples_of is not content.samples_of:
            dataset, is_lazy = content.samples_of, content.faces_on_demand
            rest["sheet"] = dataset and (sample_sheet(dataset, np.empty(0, int)) if is_lazy else first_sheet(dataset))
        self._sent, self._samples_of = panels, content.samples_of
        return f'{{"panels":{{{changed}}},{to_json(rest)[1:]}'
