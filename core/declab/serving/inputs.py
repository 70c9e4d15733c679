"""Buttons, sliders and fields as HTML. A control only shows a value; using it sends a gesture under its name."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from declab.figures.panels import Panel


def button(
    text: str, name: str, hint: str = "", *, value: str = "", primary: bool = False, enabled: bool = True, key: str = ""
) -> str:
    """`key` presses it from the keyboard."""
    options = f' data-key="{key}"' * bool(key) + " class=primary" * primary + " disabled" * (not enabled)
    return f'<button name="{name}" value="{value}" title="{hint}"{options}>{text}</button>'


def choice(name: str, options: Mapping[str, str], chosen: str) -> str:
    """Small buttons of which one is pressed; the keys are their values."""
    return "".join(
        f'<button name="{name}" value="{value}" aria-pressed="{str(value == chosen).lower()}">{text}</button>'
        for value, text in options.items()
    )


def step_slider(steps: Sequence[int], at: int) -> Panel:
    """Sends the step that it is moved to, or "end", which a run that is playing may have moved meanwhile."""
    stops = [*map(str, steps[:-1]), "end"]
    return {"html": f'<div class="control">{_range(stops, at)} name="scrub" aria-label="Timeline"></div>'}


@dataclass(frozen=True)
class Control:
    """A labelled control. All of its texts are escaped."""

    name: str
    label: str
    help: str = ""
    remark: str = ""  # in grey, after the label
    enabled: bool = True

    def slider(self, stops: Sequence[str], value: str) -> str:
        field = f'{_range(stops, stops.index(value))} aria-valuetext="{escape(value)}" {self._attributes}>'
        return self._framed(field, f"<output>{escape(value)}</output>")

    def radio(self, options: Mapping[str, str], chosen: str) -> str:
        buttons = "".join(
            f'<label><input type="radio" name="{self.name}" value="{value}"{" checked" * (value == chosen)}'
            f"{' disabled' * (not self.enabled)}>{escape(text)}</label>"
            for value, text in options.items()
        )
        return self._framed(f'<div class="segments" role="radiogroup" aria-label="{self.label}">{buttons}</div>')

    def menu(self, options: Mapping[str, str], chosen: str) -> str:
        items = "".join(
            f'<option value="{escape(value)}"{" selected" * (value == chosen)}>{escape(text)}</option>'
            for value, text in options.items()
        )
        return self._framed(f'<select title="{escape(options[chosen])}" {self._attributes}>{items}</select>')

    def number(self, value: int, low: int, high: int) -> str:
        return self._framed(f'<input type="number" value="{value}" min="{low}" max="{high}" {self._attributes}>')

    def text(self, value: str, placeholder: str = "", *, most: int = 2000, as_typed: bool = False) -> str:
        """Sent on Enter and on leaving the field or, `as_typed`, at every key."""
        options = f'placeholder="{placeholder}" maxlength="{most}" autocomplete="off"{" data-as-typed" * as_typed}'
        return self._framed(f'<input type="text" value="{escape(value)}" {options} {self._attributes}>')

    def switch(self, on: bool) -> str:
        field = f'<input type="checkbox"{" checked" * on} {self._attributes}>'
        return f'<div class="control switch"><header><label>{field}{self._title}</label>{self._help}</header></div>'

    def _framed(self, field: str, value: str = "") -> str:
        return f'<div class="control"><header><span>{self._title}</span>{value}{self._help}</header>{field}</div>'

    @property
    def _title(self) -> str:
        return escape(self.label) + (f" <small>· {escape(self.remark)}</small>" if self.remark else "")

    @property
    def _help(self) -> str:
        return f'<span class="help" aria-hidden="true" data-help="{escape(self.help)}"></span>' if self.help else ""

    @property
    def _attributes(self) -> str:
        described = f'aria-label="{escape(self.label)}" aria-description="{escape(self.help)}"'
        return f'name="{self.name}" {described}{" disabled" * (not self.enabled)}'


def _range(stops: Sequence[str], at: int) -> str:
    return f'<input type="range" min="0" max="{len(stops) - 1}" value="{at}" data-stops=\'{json.dumps(stops)}\''
