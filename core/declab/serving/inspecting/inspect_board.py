"""The Inspect page's board: what it shows, and what each gesture on it does."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from declab.analysis.verdict import Evidence, largest_k
from declab.errors import InputError
from declab.figures.panels import Panel, scoreline
from declab.figures.style import plain
from declab.live.run import LiveRun
from declab.live.sharing import link_of
from declab.live.titles import file_stem, title_in
from declab.live.workspace import Workspace
from declab.progress import Progress, Work
from declab.runs.export import as_csv, assignment_table, code_table
from declab.runs.judging import k_range, repeatable, with_causes
from declab.serving.board import Content, File, Gesture, message
from declab.serving.controls import run_menu
from declab.serving.inputs import button, choice
from declab.serving.inspecting import cluster_views, sample_views
from declab.serving.inspecting.evidence_views import progress_of, scan_view, verdict_view
from declab.serving.inspecting.filters import correction_bar, filter_controls, targets
from declab.serving.inspecting.review import QUESTIONS_PER_CLUSTER, Review
from declab.serving.inspecting.subject import Subject
from declab.serving.inspecting.whole_map import find_feature, whole_map
from declab.serving.run_boards import RunBoard
from declab.serving.status import map_notice, select, view_of, waiting
from declab.spec.guidance import ASIDE, FEWEST_TO_SPLIT, LONGEST_NAME
from declab.workers import jobs

T = TypeVar("T")
_TABS = ("Samples", "Clusters", "Cross-table", "Review", "Are they real?", "Which K?", "Export")
_FILTERS = ("colour", "search", "only", "confidence", "value")
_TASKS = ("verdict", "scan", "survey", "review")


class InspectBoard(RunBoard):
    layout = "inspect"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._choices: dict[str, Any] = {"tab": _TABS[0], "order": "surest", "more": 1, "low": 2, "high": 15}
        self._reviews: dict[str, Review] = {}  # by the runs' tape, which an undo keeps
        self._kept: dict[str, tuple[Hashable, Any]] = {}

    def link(self, run: LiveRun) -> Mapping[str, str] | None:
        return link_of(run.dataset, run.settings_anew)

    def version(self) -> Hashable:
        run = self.workspace.run
        return super().version(), run.survey, run.tasks.state(*_TASKS)

    def content(self) -> Content:
        return replace(super().content(), faces_on_demand=True)

    def panels(self, run: LiveRun) -> dict[str, Panel]:
        menu = run_menu(self.workspace, run)
        if (subject := self._subject(run)) is None:
            advice = "It is still pretraining" if run.playing else "Press Play on the Train page"
            text = f"This run has no clusters yet. {advice}." if run.playing or run.state.settled else "Starting…"
            return {"controls": {"html": menu}, "map": message(plain(run.error, 300) or text)}
        if (run.state.settled and not subject.is_exact) or not run.survey:
            moment = subject.view.frame.step, subject.view.frame.n_changes, run.survey
            self._ask_once(run, "survey", moment, lambda: run.surveyed(subject.view.frame))
        status = f'<p class="warning">{plain(run.error, 300)}</p>' if run.error else f"<p>{waiting(run.place)}</p>"
        side = self._side(run, subject)
        return {
            "controls": {"html": menu + filter_controls(subject)},
            "toolbar": {"html": correction_bar(subject, run.playing)},
            "status": {"html": f"{status}<span>{scoreline(subject.view)}</span>"},
            "map": self._once("map", subject, lambda: whole_map(subject, map_notice(run, subject.view))),
            "side": side | {"head": f"<nav>{choice('tab', {tab: tab for tab in _TABS}, self._choices['tab'])}</nav>"},
        }

    def command(self, run: LiveRun, gesture: Gesture) -> LiveRun | None:
        name, value = gesture.name, gesture.value
        if name in ("run", "play", "pause", "discard") or (subject := self._subject(run)) is None:
            return super().command(run, gesture)
        match name.split():
            case ["tab" | "order" | "against"]:
                self._choices |= {name: value, "more": 1}
            case ["low" | "high"]:
                self._choices[name] = int(value) if str(value).isdecimal() else self._choices[name]
            case ["more"]:
                self._choices["more"] += 1
            case ["name", cluster]:
                text = str(value).strip()[:LONGEST_NAME]
                run.annotate(lambda notes: notes.with_name(int(cluster), text))
            case ["pin" | "aside" | "unpin" | "split" | "answer"] | ["merge", _]:
                return self._correct(run, subject, name, value)
            case ["undo"]:
                return self.workspace.undo(self.workspace.steerable(run))
            case ["skip", "question"]:
                self._reviews[run.tape.id].skipped.add(int(value))
            case ["ask"]:
                self._reviews.pop(run.tape.id, None)
                run.tasks.forget("review")
            case ["judge"]:
                self._judge(run, subject)
            case ["scan"]:
                self._scan(run, subject)
            case ["cancel"]:
                run.tasks.cancel(value)
            case ["n_clusters"]:
                (run := self.workspace.change(run, {"n_clusters": int(value)})).play()
            case ["download"]:
                self._download(run, subject, value)
            case _:
                self._filter(run, name, value)
        return run

    def _subject(self, run: LiveRun) -> Subject | None:
        if (
            not run.has_clusters
            or (view := view_of(run, lagging=False)).frame.stop_reason == "divergence"
            or view.frame.q is None
        ):
            return None
        survey, focus = run.survey, run.state.focus
        guidance = run.guidance  # a pin shows at once, but a new cluster only when the worker has made it
        guidance = guidance if guidance.clusters.max(initial=0) < view.frame.q.shape[1] else view.guidance
        key = (
            run.id,
            view.frame.step,
            view.frame.n_changes,
            id(view.frame.xy),
            guidance,
            survey,
            focus,
            *view.names.items(),
        )
        return self._once("subject", key, lambda: Subject(view, guidance, survey, focus))

    def _side(self, run: LiveRun, subject: Subject) -> Panel:
        choices, step = self._choices, subject.view.frame.step
        match choices["tab"]:
            case "Samples" if subject.opened is not None:
                return {
                    "html": self._once(
                        "sample", subject, lambda: sample_views.sample_view(subject, subject.opened or 0)
                    )
                }
            case "Samples":
                order = "odd" if subject.filters.get("only") == "outliers" else choices["order"]
                key = run.id, subject.focus, subject.guidance, subject.survey, order  # holds still while the run plays
                ranked = self._once("ranked", key, lambda: sample_views.listed(subject, order))
                return {"html": sample_views.samples_view(subject, ranked, order, choices["more"] * sample_views.PAGE)}
            case "Clusters":
                return {"html": cluster_views.clusters_view(subject)}
            case "Cross-table":
                return cluster_views.cross_table_view(subject, choices.get("against"))
            case "Review":
                return {"html": self._review(run, subject)}
            case "Are they real?":
                found = run.state.notes.verdicts.get(step)
                found = found if found and found.corrections == subject.guidance.corrections else None
                return {"html": verdict_view(found, run.tasks.get("verdict", step))}
            case "Which K?":
                limits = choices["low"], choices["high"], largest_k(len(run.dataset))
                return scan_view(run.state.notes.scan, run.tasks.get("scan"), *limits, len(subject.clusters))
        return {"html": _export_view(subject)}

    def _review(self, run: LiveRun, subject: Subject) -> str:
        if run.tape.id not in self._reviews:
            count = min(200, QUESTIONS_PER_CLUSTER * len(subject.clusters))

            def find() -> None:
                self._reviews[run.tape.id] = Review(run.ask(jobs.suggestions, run.history.frames[-1], count))

            self._ask_once(run, "review", self.token, find)
            task = run.tasks.get("review", self.token)
            return progress_of(task, "review") + button("Try again", "ask") * bool(task and task.error)
        return self._reviews[run.tape.id].view(subject)

    def _filter(self, run: LiveRun, name: str, value: Any) -> None:
        filters = dict(run.state.focus.filters)
        opened, self._choices["more"] = filters.pop("opened", None), 1
        if name == "select" and len(value or ()) == 1 and 0 <= value[0] < len(run.dataset):
            filters["opened"], self._choices["tab"] = str(value[0]), "Samples"
        elif name == "select" and (value or not opened):
            select(run, value or [])
        elif name == "clear":
            select(run, [])
            filters = {"colour": filters.get("colour", "cluster")}
        elif name == "clusters":
            filters[name] = " ".join(set(filters.get(name, "").split()) ^ {value}) * bool(value)
        elif name == "feature":
            filters["colour"] = f"feature {find_feature(run.dataset, value.strip())}" if value.strip() else "cluster"
        elif name == "column":
            filters |= {name: value, "value": ""}
        elif name in _FILTERS:
            filters[name] = str(value)
        elif name != "select":
            raise InputError(f"This page has no control {name!r}.")
        run.focus_on(filters=filters)

    def _correct(self, run: LiveRun, subject: Subject, name: str, value: str) -> LiveRun:
        numbers = [int(word) for word in [*str(value).split(), *name.split()[1:]]]
        name, uses_selection = name.split()[0], name in ("pin", "aside", "unpin")
        if name == "answer":
            name, numbers = ("aside", numbers[:1]) if numbers[1] == ASIDE else ("pin", numbers[::-1])
        elif uses_selection:
            filters = subject.filters
            if (
                name == "pin"
                and subject.opened is None
                and filters.get("value")
                and filters["column"] == run.dataset.label_column
            ):
                raise InputError(
                    "Nothing was pinned: pins are your own judgement, and never come from the label column."
                )
            numbers += list(targets(subject))
        elif name == "split" and (size := int((subject.labels == numbers[0]).sum())) < FEWEST_TO_SPLIT:
            raise InputError(f"C{numbers[0]} has only {size} samples, too few to split.")
        (run := self.workspace.steerable(run)).correct(name, numbers)
        if uses_selection or name == "merge":
            self._filter(run, "clear" if subject.opened is None or name == "merge" else "select", None)
        return run

    def _judge(self, run: LiveRun, subject: Subject) -> None:
        run.pause()
        run.wait(5)  # for the frame on which it comes to rest
        subject = self._subject(run) or subject
        frame, changes = subject.view.frame, tuple(subject.view.changes)

        def work() -> Work[Evidence]:
            labels = subject.guidance.applied_to(run.surveyed(frame).detail.labels)
            found = yield from run.backend.work(
                jobs.verdict, run.dataset, labels, repeatable(run.first_settings, changes)
            )
            return with_causes(found, run.dataset, labels, subject.guidance)

        run.investigate("verdict", work(), lambda notes, found: notes.with_verdict(frame.step, found), frame.step)

    def _scan(self, run: LiveRun, subject: Subject) -> None:
        ks = k_range(len(run.dataset), self._choices["low"], self._choices["high"])
        z = run.ask(jobs.state, subject.view.frame)[0].arrays["pretrained_z"] if run.dataset.input_is_pixels else None
        work = run.backend.work(jobs.scan_k, run.dataset, z, ks, run.settings.seed)
        run.investigate("scan", work, lambda notes, rows: replace(notes, scan=tuple(rows)))

    def _download(self, run: LiveRun, subject: Subject, kind: str) -> None:
        frame, names = subject.view.frame, run.state.notes.names
        survey = run.surveyed(frame)
        table = assignment_table(run.dataset, survey.detail.q, names, metadata=True, guidance=subject.guidance)
        if kind == "codes":
            assert frame.xy is not None
            xy = survey.placement.on(frame.xy, np.arange(len(table))) if survey.placement else frame.xy
            table = code_table(run.dataset, table["cluster"].to_numpy(), survey.detail.z, xy)
        table = table.iloc[subject.chosen] if kind == "selection" else table
        self.download = File(f"{file_stem(f'{title_in(self.workspace, run)} {kind}')}.csv", as_csv(table))

    def _ask_once(self, run: LiveRun, kind: str, subject: object, question: Callable[[], object]) -> None:
        """In the background, so that the page never waits for a worker."""

        def work() -> Work[None]:
            yield Progress(0.0, "asking a worker")
            question()

        if not run.tasks.get(kind, subject) and not run.tasks.is_running(kind):
            run.tasks.launch(kind, work(), subject)

    def _once(self, name: str, key: Hashable, make: Callable[[], T]) -> T:
        if (kept := self._kept.get(name)) is None or kept[0] != key:
            kept = self._kept[name] = key, make()
        value: T = kept[1]
        return value


def _export_view(subject: Subject) -> str:
    buttons = button(
        f"Download all {len(subject.dataset):,} assignments", "download", value="assignments", primary=True
    )
    buttons += (
        button(f"Download the {len(subject.chosen):,} selected", "download", value="selection") * subject.is_narrowed
    )
    return (
        f"<nav>{buttons}</nav><p>A row for each sample: its id, cluster, confidence and Q, the cluster's name and the "
        "metadata. C3 is written as 3, and a sample that was set aside as −1.</p>"
        f"<nav>{button('Download z and the map', 'download', value='codes')}</nav>"
        "<p>Each sample's code and its place on the map. To keep the whole run, use Save… on the Train page.</p>"
    )
