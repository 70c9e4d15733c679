"""A board is a grid of panels that the browser keeps up to date by itself, outside Streamlit's reruns."""

import json
import secrets
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from declab.data.dataset import Dataset
from declab.figures.panels import Panel
from declab.figures.style import to_json
from declab.figures.thumbnails import sample_sheet

BOARDS: "weakref.WeakValueDictionary[str, Board]" = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Content:
    layout: str  # CSS classes
    panels: dict[str, Panel]
    dataset: Dataset
    at: int = 0  # the timeline's position
    last: int = 0
    with_samples: bool = True  # False if the panels show different data, which one sheet cannot serve


class Board(ABC):
    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self._events = self._served = 0
        self._version: Hashable = None
        self._sent: dict[str, str] = {}
        self._sheet_of: Dataset | None = None
        self._lock = threading.Lock()
        BOARDS[self.token] = self

    @abstractmethod
    def version(self) -> Hashable:
        """Changes whenever the content may have. Called often."""

    @abstractmethod
    def content(self, webgl: bool) -> Content: ...

    @abstractmethod
    def on_event(self, event: Mapping[str, Any]) -> None: ...

    def state(self) -> str:
        """Changes whenever the Streamlit widgets around the board need drawing again."""
        return ""

    def handle(self, event: Mapping[str, Any]) -> None:
        self.on_event(event)
        self.refresh()

    def refresh(self) -> None:
        self._events += 1

    def is_current(self, seen: object) -> bool:
        return seen == self._served and self._version == (self.version(), self._events)

    def news(self, seen: object, webgl: bool) -> str:
        """JSON for the browser, without the panels that it already has."""
        with self._lock:
            if seen != self._served:
                self._sent, self._sheet_of = {}, None
            self._version, self._served = (self.version(), self._events), self._served + 1
            content = self.content(webgl)
            panels = {name: to_json(panel) for name, panel in content.panels.items()}
            changed = ",".join(
                f'"{name}":{"null" if self._sent.get(name) == text else text}' for name, text in panels.items()
            )
            rest = {"layout": content.layout, "seen": self._served, "state": self.state()}
            rest["timeline"] = {"at": content.at, "last": content.last}
            if self._sheet_of is not content.dataset:
                rest["sheet"] = sample_sheet(content.dataset) if content.with_samples else {"ids": []}
            self._sent, self._sheet_of = panels, content.dataset
            return f'{{"panels":{{{changed}}},{json.dumps(rest)[1:]}'


def button(text: str, action: str, hint: str = "", primary: bool = False, enabled: bool = True) -> str:
    return (
        f'<button data-action="{action}" '
        f'title="{hint}"{" class=primary" * primary}{" disabled" * (not enabled)}>{text}</button>'
    )


def choice(options: Mapping[str, str], chosen: str) -> str:
    """Buttons of which one is pressed; the keys are their actions."""
    return "".join(
        f'<button data-action="{action}" aria-pressed="{str(action == chosen).lower()}">{text}</button>'
        for action, text in options.items()
    )


def message(text: str) -> Panel:
    return {"html": f'<p class="empty">{text}</p>'}
