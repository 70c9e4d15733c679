"""A lesson is a Markdown file with TOML front matter. docs/teaching.md describes it."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from declab.data.builtin import BUILTIN
from declab.errors import InputError
from declab.lessons.measures import MEASURES, REFERENCE
from declab.paths import ASSETS
from declab.spec.settings import SPECS, checked

FOLDER = ASSETS / "lessons"
PANELS = (
    "map",
    "plane",
    "assignments",
    "curves",
    "clusters",
    "pathway",
    "confidence",
    "sharpening",
    "gradient",
    "sizes",
)
_OUTCOME = "## What happened"
_CLAIM = re.compile(rf"{REFERENCE} ([<>]) (?:{REFERENCE} ?)?([+-]? ?\d*\.?\d+)?")


@dataclass(frozen=True)
class Arm:
    """One run of an experiment."""

    title: str
    data: dict[str, Any]  # name, and perhaps classes and size
    settings: dict[str, Any]
    panels: list[str]
    then: dict[str, Any]  # live settings to change once it has finished


@dataclass(frozen=True)
class Claim:
    """Such as `deep.acc > deep.kmeans_acc + 0.2`."""

    text: str
    left: tuple[str, str]  # a run and a measure
    greater: bool
    right: tuple[str, str] | None
    offset: float


@dataclass(frozen=True)
class Lesson:
    slug: str
    title: str
    text: str
    outcome: str
    question: str
    options: list[str]
    answer: int  # counted from 1
    arms: dict[str, Arm]
    controls: list[str]
    stop_after: str
    claims: list[Claim]


def lesson_files(folder: Path = FOLDER) -> dict[str, Path]:
    """By slug, in the order of the numbers that their names begin with."""
    paths = sorted(folder.glob("*.md"), key=lambda path: re.sub(r"^\d+", lambda digits: digits[0].zfill(9), path.name))
    return {re.sub(r"^\d+-", "", path.stem): path for path in paths}


def read_lesson(path: Path) -> Lesson:
    try:
        _, front, body = path.read_text("utf-8-sig").split("+++", 2)
        text, outcome = body.split(_OUTCOME, 1)
    except ValueError as error:
        raise InputError(
            f"{path.name}: a lesson is UTF-8 text with front matter between +++ lines and a section '{_OUTCOME}'."
        ) from error
    try:
        spec = tomllib.loads(front)
        inherited = {"data": spec.get("data"), "panels": spec["panels"], **spec.get("shared", {})}
        arms = {name: _arm(name, inherited | values) for name, values in spec["runs"].items()}
        lesson = Lesson(
            re.sub(r"^\d+-", "", path.stem),
            spec["title"],
            text.strip(),
            outcome.strip(),
            spec["question"],
            spec["options"],
            spec["answer"],
            arms,
            spec.get("controls", []),
            spec.get("stop_after", "clustering"),
            [_claim(text) for text in spec["claims"]],
        )
        _check(lesson)
    except KeyError as error:
        raise InputError(f"{path.name}: its front matter lacks {error}.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path.name}: {error}") from error
    return lesson


def _arm(name: str, values: dict[str, Any]) -> Arm:
    title, data, panels, then = (
        values.pop("title", name),
        values.pop("data"),
        values.pop("panels"),
        values.pop("then", {}),
    )
    if not data or data.get("name") not in BUILTIN:
        raise InputError(f"run {name!r} needs data with one of the names {', '.join(BUILTIN)}.")
    if len(panels) != 2:
        raise InputError(f"run {name!r} needs two panels.")
    settings, then = ({setting: checked(setting, value) for setting, value in part.items()} for part in (values, then))
    return Arm(title, data, settings, panels, then)


def _claim(text: str) -> Claim:
    if not (found := _CLAIM.fullmatch(" ".join(text.split()))):
        raise InputError(f"the claim {text!r} is not of the form 'a.acc > b.acc + 0.1' or 'a.acc < 0.5'.")
    run, measure, sign, other_run, other_measure, offset = found.groups()
    return Claim(
        text,
        (run, measure),
        sign == ">",
        (other_run, other_measure) if other_run else None,
        float((offset or "0").replace(" ", "")),
    )


def _check(lesson: Lesson) -> None:
    references = [side for claim in lesson.claims for side in (claim.left, claim.right) if side]
    references += re.findall(rf"\{{{REFERENCE}\}}", lesson.outcome)
    known: list[tuple[str, list[str], Any]] = [
        ("panel", [panel for arm in lesson.arms.values() for panel in arm.panels], PANELS),
        ("control", lesson.controls, SPECS),
        ("stop_after", [lesson.stop_after], ("start", "warm-up", "clustering")),
        ("run", [run for run, _ in references], lesson.arms),
        ("measure", [measure for _, measure in references], MEASURES),
    ]
    for kind, used, allowed in known:
        if unknown := [name for name in used if name not in allowed]:
            raise InputError(f"there is no {kind} {unknown[0]!r}. Choose from {', '.join(allowed)}.")
    if not (1 <= len(lesson.arms) <= 3 and 1 <= lesson.answer <= len(lesson.options)):
        raise InputError("a lesson needs one to three runs, and an answer that is one of its options.")
