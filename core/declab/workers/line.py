"""The queue of playing runs. About as many train at once as there are workers, so each keeps a useful speed."""

import math
import threading
import time
from collections.abc import Hashable
from typing import NamedTuple

TURN_SECONDS = 90.0  # for which a visitor may keep others waiting


class _Ticket(NamedTuple):
    visitor: Hashable  # whose runs all train together, side by side
    work: Hashable  # equal for equal runs, which need only one place


class Line:
    def __init__(self, capacity: int) -> None:
        self._capacity, self._lock = capacity, threading.Lock()
        self._tickets: dict[Hashable, _Ticket] = {}
        self._places: dict[Hashable, int] = {}  # by visitor, in the order that they came
        self._holding_since: dict[Hashable, float] = {}

    def enter(self, run: Hashable, visitor: Hashable, work: Hashable) -> int:
        """Joins the line, or stays in it. Returns the run's place; 0 means that it may train."""
        with self._lock:
            is_over = time.monotonic() - self._holding_since.get(visitor, math.inf) > TURN_SECONDS
            if is_over:
                del self._places[visitor], self._holding_since[visitor]
            if is_over or self._tickets.get(run) != (visitor, work):
                self._tickets[run] = _Ticket(visitor, work)
                self._places.setdefault(visitor, 0)
                self._arrange()
            return self._places[visitor]

    def leave(self, run: Hashable) -> None:
        with self._lock:
            if self._tickets.pop(run, None):
                self._arrange()

    def place(self, run: Hashable) -> int:
        return self._places.get(ticket.visitor, 0) if (ticket := self._tickets.get(run)) else 0

    def _arrange(self) -> None:
        works: dict[Hashable, set[Hashable]] = {visitor: set() for visitor in self._places}
        for visitor, work in self._tickets.values():
            works[visitor].add(work)
        places, place_of, waiting = {}, dict[Hashable, int](), 0
        for visitor, own in works.items():
            if new := own - set(place_of):
                waiting += bool(waiting or len(place_of) >= self._capacity)
                place_of |= dict.fromkeys(new, waiting)
            if own:
                places[visitor] = max(place_of[work] for work in own)
        holders, now = [visitor for visitor, place in places.items() if waiting and not place], time.monotonic()
        self._places, self._holding_since = places, {each: self._holding_since.get(each, now) for each in holders}
