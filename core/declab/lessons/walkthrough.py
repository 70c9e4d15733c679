"""One step in slow motion: a scene for each formula, filled with the numbers of a real step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from declab.figures.charts import cluster_bars
from declab.figures.step import step_plane
from declab.figures.style import Figure
from declab.methods import method_of
from declab.spec.snapshots import Array, StepTrace


@dataclass(frozen=True)
class Scene:
    name: str
    caption: str
    formula: str  # LaTeX
    figure: Figure
    lit: tuple[str, ...]  # parts of the network diagram
    backward: bool = False


def scenes(trace: StepTrace) -> list[Scene]:
    return _student_t(trace) if method_of(trace.settings).has_centroids else _softmax(trace)


def _student_t(t: StepTrace) -> list[Scene]:
    j, alpha = int(t.q.argmax()), t.settings.alpha
    rival = int(np.argsort(-t.q)[min(1, len(t.q) - 1)])
    total = f"{t.settings.method.upper()}'s whole loss is {_whole_loss(t, '×')[0]}."
    return [
        Scene(
            "Encode",
            f"The encoder turns the sample into a code of {len(t.z)} numbers. The picture is the plane through "
            f"that code and its two nearest centroids, so their distances are true.",
            rf"z_i = f(x_i) = {_vector(t.z)}",
            step_plane(t),
            ("x", "encoder", "z"),
        ),
        Scene(
            "Distances",
            f"Measure the squared distance to every centroid. C{j} is nearest and C{rival} comes "
            f"next. k-means would stop here.",
            rf"\lVert z_i - \mu_{{{j}}} \rVert^2 = {_n(t.distances[j])} \qquad \lVert z_i - \mu_{{{rival}}} "
            rf"\rVert^2 = {_n(t.distances[rival])}",
            cluster_bars({"d²": t.distances}, "Squared distance", "{:.3g}"),
            ("z", "head"),
        ),
        Scene(
            "Kernel",
            "The Student-t kernel turns each distance into a similarity. Its heavy tail leaves even far centroids "
            "a little.",
            rf"k_{{i{j}}} = \left(1 + \frac{{d^2}}{{\alpha}}\right)^{{-\frac{{\alpha+1}}{{2}}}} = \left(1 + "
            rf"\frac{{{_n(t.distances[j])}}}{{{alpha:g}}}\right)^{{-{(alpha + 1) / 2:g}}} = {_n(t.kernel[j])}",
            cluster_bars({"kernel": t.kernel}, "Similarity", "{:.2g}"),
            ("head",),
        ),
        Scene(
            "Q",
            "Divide by the sum, and the similarities become Q: the model's belief about this sample's cluster.",
            rf"q_{{i{j}}} = \frac{{k_{{i{j}}}}}{{\sum_j k_{{ij}}}} = "
            rf"\frac{{{_n(t.kernel[j])}}}{{{_n(t.kernel.sum())}}} = {t.q[j]:.3f}",
            cluster_bars({"Q": t.q}, "Q"),
            ("head", "Q"),
        ),
        _frequencies(t, j),
        _target(
            t,
            j,
            "P",
            "Square Q, divide by the frequencies, and normalise. Squaring widens any lead; the division favours "
            "small clusters.",
        ),
        Scene(
            "Loss",
            f"The loss is how far Q lies from P, with P held fixed. Training measures it on a corrupted copy of "
            f"each of {t.batch_size} samples, and here it averages {t.losses.get('KL', np.nan):.4f}. {total}",
            rf"\mathrm{{KL}}_i = \sum_j p_{{ij}} \log\frac{{p_{{ij}}}}{{q_{{ij}}}} = {t.p[j]:.3f} "
            rf"\log\frac{{{t.p[j]:.3f}}}{{{t.q[j]:.3f}}} + \dots = {t.kl:.4f}",
            cluster_bars({"p log(p/q)": _kl_terms(t.p, t.q)}, "Each cluster's term, p log(p/q)", "{:.3f}"),
            ("Q", "P", "loss", "decoder"),
        ),
        Scene(
            "Pull",
            "Each centroid with p above q attracts the sample, and each with p below q repels it. The sample acts "
            "on each centroid with the opposite force. The arrows share one scale.",
            rf"-\frac{{\partial L}}{{\partial z_i}} = \frac{{\alpha+1}}{{\alpha}} \sum_j \frac{{(p_{{ij}} - "
            rf"q_{{ij}})(\mu_j - z_i)}}{{1 + d_{{ij}}^2/\alpha}}, \quad p_{{i{j}}} - q_{{i{j}}} = "
            rf"{t.p[j] - t.q[j]:+.3f}, \quad \text{{size }} {_n(np.linalg.norm(t.pull_on_sample))}",
            step_plane(t, "pull"),
            ("loss", "Q", "head", "z"),
            backward=True,
        ),
        _move(t, j),
    ]


def _softmax(t: StepTrace) -> list[Scene]:
    j = int(t.q.argmax())
    how = (
        "The square root evens out the cluster sizes, and does not sharpen."
        if t.settings.target == "balanced"
        else "This is the sharpened target of the authors' code; the paper's is q/√f."
    )
    terms, values = _whole_loss(t, r"\cdot", r"\text{{{}}}")
    return [
        Scene(
            "Two pathways",
            "The same weights run twice: on the clean sample, and on a corrupted copy with dropout in every layer.",
            rf"z_i = {_vector(t.z)} \qquad \tilde z_i = {_vector(t.z_corrupted)}",
            step_plane(t, "pathways"),
            ("x", "encoder", "z", "x̃", "z̃"),
        ),
        Scene(
            "Softmax",
            "There are no centroids and no α. A linear layer scores each cluster, and a softmax gives Q on the "
            "clean pathway and Q̃ on the corrupted one.",
            rf"q_{{i{j}}} = \frac{{e^{{\theta_{{{j}}}^\top z_i}}}}{{\sum_j e^{{\theta_j^\top z_i}}}} = "
            rf"\frac{{e^{{{t.logits[j]:.2f}}}}}{{{_n(np.exp(t.logits.astype(np.float64)).sum())}}} = {t.q[j]:.3f} "
            rf"\qquad \tilde q_{{i{j}}} = {t.q_corrupted[j]:.3f}",
            cluster_bars({"Q̃": t.q_corrupted, "Q": t.q}, "Corrupted Q̃ (pale) and clean Q"),
            ("z", "z̃", "head", "Q", "Q̃"),
        ),
        _frequencies(t, j),
        _target(t, j, "E-step", f"With the weights fixed, the clean pathway gives the target P. {how}"),
        Scene(
            "M-step",
            f"With P fixed, the corrupted pathway learns to predict it, and its decoder to restore every layer of "
            f"the clean one. The numbers are means over the batch of {t.batch_size}.",
            f"L = {terms} = {values}",
            cluster_bars({"Q̃": t.q_corrupted, "P": t.p}, "Q̃ (pale) is trained towards P"),
            ("P", "Q̃", "loss", "decoder", "z̃"),
            backward=True,
        ),
        _move(t, j),
    ]


def _frequencies(t: StepTrace, j: int) -> Scene:
    caption = "Add up Q over all the data, not just the batch, to get each cluster's soft size."
    formula = (
        rf"f_{{{j}}} = \sum_i q_{{i{j}}} = {t.frequencies[j]:.1f} \quad \text{{of }} "
        rf"{t.frequencies.sum():.0f} \text{{ samples}}"
    )
    return Scene(
        "Frequencies",
        caption,
        formula,
        cluster_bars({"f": t.frequencies}, "Cluster frequencies", "{:,.0f}"),
        ("Q", "P"),
    )


def _target(t: StepTrace, j: int, name: str, caption: str) -> Scene:
    balanced = t.settings.target == "balanced" and "balanced" in method_of(t.settings).targets
    write: Callable[[str, str], str] = (
        (lambda q, f: rf"{q} / \sqrt{{{f}}}") if balanced else (lambda q, f: f"{q}^2 / {f}")
    )
    prior = r" \text{ (times the prior's factor)}" if t.settings.prior and not t.settings.why_not("prior") else ""
    formula = (
        rf"p_{{i{j}}} \propto {write(f'q_{{i{j}}}', f'f_{{{j}}}')} = "
        rf"{write(f'{t.q[j]:.3f}', f'{t.frequencies[j]:.1f}')}{prior} \quad\Rightarrow\quad p_{{i{j}}} = "
        rf"{t.p[j]:.3f}"
    )
    if t.settings.target == "neighbours":
        caption = (
            f"This run first averages Q over the sample's nearest neighbours in the input, as no paper does. {caption}"
        )
        formula = (
            rf"\bar q_{{i{j}}} = \text{{mean of the neighbours' }} q_{{l{j}}} \qquad p_{{i{j}}} \propto "
            rf"\bar q_{{i{j}}}^2 / \bar f_{{{j}}} \quad\Rightarrow\quad p_{{i{j}}} = {t.p[j]:.3f}"
        )
    return Scene(name, caption, formula, cluster_bars({"Q": t.q, "P": t.p}, "Q (pale) and its target P"), ("Q", "P"))


def _move(t: StepTrace, j: int) -> Scene:
    caption = (
        f"One optimiser step, at a learning rate of {t.rate:.2g}. All {t.batch_size} samples of the batch pull on "
        f"the same weights, "
        "and the optimiser keeps momentum, so a sample need not go where its own pull points."
    )
    caption += " The clusters' means only follow their samples." * (not method_of(t.settings).has_centroids)
    moved = _n(np.linalg.norm(t.z_after - t.z)), _n(np.linalg.norm(t.centroids_after[j] - t.centroids[j]))
    formula = (
        rf"\lVert \Delta z_i \rVert = {moved[0]} \qquad \lVert \Delta \mu_{{{j}}} \rVert = {moved[1]} \qquad "
        rf"q_{{i{j}}}: {t.q[j]:.4f} \to {t.q_after[j]:.4f}"
    )
    return Scene("Move", caption, formula, step_plane(t, "move"), ("encoder", "head", "decoder"), backward=True)


def _whole_loss(t: StepTrace, times: str, name_format: str = "{}") -> tuple[str, str]:
    """The step's weighted terms as a sum of their names, and of their values."""
    factors = {name: f"{t.weights[name]:g} {times} " if name in t.weights else "" for name in t.losses}
    return (
        " + ".join(factors[name] + name_format.format(name) for name in t.losses),
        " + ".join(f"{factors[name]}{value:.4f}" for name, value in t.losses.items()),
    )


def _kl_terms(p: Array, q: Array) -> Array:
    return np.asarray(p * (np.log(p.clip(1e-30)) - np.log(q.clip(1e-30))))


def _n(value: float | np.floating) -> str:
    mantissa, _, exponent = f"{value:.3g}".partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa


def _vector(values: Array) -> str:
    return "(" + r",\ ".join(f"{value:.2f}" for value in values[:3]) + (r",\ \dots)" if len(values) > 3 else ")")
