"""New runs that begin with part of another's past. Their trainers are rebuilt from its waypoints."""

from dataclasses import replace

from declab.errors import InputError
from declab.live.run import LiveRun
from declab.methods import recipe_for
from declab.spec.settings import Settings


def branched(parent: LiveRun) -> LiveRun:
    """Up to the timeline's frame."""
    state, run = parent.state, _twin(parent)
    assert state.frame is not None
    run.inherit(parent, state.past.until(state.frame.step, state.frame.n_changes))
    run.branched_at = run.step
    run.annotate(lambda notes: notes)  # which marks it as used
    return run


def undone(parent: LiveRun) -> LiveRun:
    """As it was just before its last correction."""
    state, run = parent.state, _twin(parent)
    if not (corrections := [at for at, change in enumerate(state.past.changes) if change.is_correction]):
        raise InputError("There is no correction to undo.")
    past = state.past.until(state.past.changes[corrections[-1]].step, corrections[-1])
    frames = tuple(frame for frame in past.history.frames if frame.n_changes <= corrections[-1])
    log = tuple(row for row in past.history.log if row["step"] < past.step or "changed" in row)
    run.inherit(parent, replace(past, history=replace(past.history, frames=frames, log=log)))
    names = {cluster: name for cluster, name in state.notes.names.items() if cluster < run.settings.n_clusters}
    verdicts = {
        step: found
        for step, found in state.notes.verdicts.items()
        if step <= past.step and found.corrections < len(corrections)
    }
    run.annotate(lambda _: replace(state.notes, names=names, verdicts=verdicts))
    run.focus_on(filters=state.focus.filters)
    return run


def restarted(parent: LiveRun, settings: Settings) -> LiveRun:
    """With other settings, and as much of the pretraining as still applies."""
    state, first = parent.state, replace(settings, noise=parent.first_settings.noise)
    key = recipe_for(parent.dataset.x.shape, first).pretraining_key(first)
    shares = settings.pretraining == "scratch" and key == parent.recipe.pretraining_key(parent.first_settings)
    run = LiveRun(parent.backend, parent.dataset, first if shares and state.frame else settings, parent.wanted)
    run.set_pace(state.steps_per_frame)
    if shares and state.frame:
        step = max(kept.step for kept in state.past.history.frames if kept.q is None and kept.step <= state.frame.step)
        run.inherit(parent, state.past.until(step, sum(change.step < step for change in state.past.changes)))
        for name, value in sorted(settings.values().items() - run.settings.values().items()):
            run.change(name, value)
    return run


def _twin(run: LiveRun) -> LiveRun:
    return LiveRun(run.backend, run.dataset, run.first_settings, run.wanted, run.recipe)
