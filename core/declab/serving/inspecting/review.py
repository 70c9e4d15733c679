"""Review: the samples most worth asking about, one at a time, answered from the keyboard."""

from dataclasses import dataclass, field

import numpy as np

from declab.figures.style import colour, plain
from declab.serving.inputs import button
from declab.serving.inspecting.cluster_views import examples
from declab.serving.inspecting.sample_views import portrait
from declab.serving.inspecting.subject import Subject
from declab.spec.snapshots import Array

QUESTIONS_PER_CLUSTER = 5


@dataclass
class Review:
    questions: Array
    skipped: set[int] = field(default_factory=set)
    _examples: dict[int, str] = field(default_factory=dict)  # kept, so that the choices hold still while the run plays

    def view(self, subject: Subject) -> str:
        answered = np.isin(self.questions, [*subject.guidance.samples, *self.skipped])
        undo = button("Undo <kbd>U</kbd>", "undo", key="u", enabled=bool(subject.guidance.corrections))
        if answered.all():
            more = button("Ask about more", "ask", primary=True)
            return f"<p>All {len(self.questions)} are done.</p><nav>{more}{undo}</nav>"
        sample = int(self.questions[answered.argmin()])
        now = int(subject.labels[sample])
        if set(self._examples) != set(subject.clusters):  # after a merge or a split
            self._examples.clear()
        return (
            f"<p>Question <b>{answered.sum() + 1}</b> of {len(self.questions)}. "
            "Where does this belong? Type the number.</p>"
            f'<div class="sample">{portrait(subject, sample)}<div><p>{plain(subject.dataset.ids[sample], 80)}</p><nav>'
            + button(f"Keep in C{now} <kbd>Enter</kbd>", "answer", value=f"{sample} {now}", key="enter", primary=True)
            + button("Set aside <kbd>X</kbd>", "answer", value=f"{sample} -1", key="x")
            + button("Skip <kbd>S</kbd>", "skip question", value=str(sample), key="s")
            + f'{undo}</nav></div></div><div class="answers">'
            + "".join(self._answer(subject, sample, cluster) for cluster in subject.clusters)
            + "</div>"
        )

    def _answer(self, subject: Subject, sample: int, cluster: int) -> str:
        if cluster not in self._examples:
            self._examples[cluster] = examples(subject, np.flatnonzero(subject.labels == cluster), 4)
        text = f'<b style="background:{colour(cluster)}">{subject.title(cluster, 20)}</b>{self._examples[cluster]}'
        return button(text, "answer", value=f"{sample} {cluster}", key=str(cluster))
