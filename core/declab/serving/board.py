"""A board is a grid of panels and controls that the browser keeps up to date by itself, outside Streamlit's reruns."""

import secrets
import weakref
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from declab.data.dataset import Dataset
from declab.figures.panels import Panel

BOARDS: "weakref.WeakValueDictionary[str, Board]" = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Content:
    layout: str  # CSS classes
    panels: dict[str, Panel]  # the one called "controls" is drawn in the sidebar
    subject: str  # the id of the run on show, or the ids of several; every gesture names it
    samples_of: Dataset | None = None  # whose pictures and ids the panels' tiles and tips show
    zoom_scope: str = ""  # a zoom lasts for as long as this stays the same
    link: Mapping[str, str] | None = None  # for the address bar
    faces_on_demand: bool = False  # or else the watched samples' are sent ahead


class Gesture(NamedTuple):
    """What a person did: the control's name and value, and the `Content.subject` that was on their screen."""

    subject: str
    name: str
    value: Any = None


class File(NamedTuple):
    name: str
    content: bytes


class Board(ABC):
    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.download: File | None = None  # the browser fetches each new one
        BOARDS[self.token] = self

    @abstractmethod
    def version(self) -> Hashable:
        """Changes whenever the content may have, gestures aside. Called often."""

    @abstractmethod
    def content(self) -> Content: ...

    @abstractmethod
    def act(self, gesture: Gesture) -> str:
        """Carries a gesture out and returns the subject that it led to, or refuses it with an InputError."""

    def state(self) -> str:
        """Changes whenever the Streamlit parts around the board need drawing again."""
        return ""


def message(text: str) -> Panel:
    return {"html": f'<p class="empty">{text}</p>'}
