"""Everything about one clustering step, as one sample sees it, for slow motion."""

import torch
from torch import Tensor

from declab.engine.observing import pulls_on
from declab.engine.trainer import Trainer
from declab.equations import cluster_frequencies, kl_divergence, log_kernel, squared_distances
from declab.nn.hardware import steady_arithmetic
from declab.spec.snapshots import StepTrace


class _TrainerWithSample(Trainer):
    """A copy of a trainer whose next batch begins with the followed sample."""

    sample: int | None = None

    def next_samples(self) -> Tensor:
        batch = super().next_samples().clone()
        if self.sample is not None:
            batch[0] = self.sample
        return batch


def trace_step(original: Trainer, sample: int | None) -> StepTrace:
    """Refreshes P and takes one step, on a copy. With no sample given, follows a fairly ambiguous one."""
    trainer = _TrainerWithSample(
        original.inputs.cpu().numpy(), original.first_settings, str(original.device), original.recipe
    )
    trainer.restore(original.checkpoint())
    while trainer.stage.task != "clustering":
        trainer.step()
    trainer.change("max_steps", max(trainer.stage.steps, trainer.stage_step + 200))  # room to move, even at the end
    trainer.stop_reason = None
    model, settings = trainer.model, trainer.settings
    with torch.no_grad(), steady_arithmetic():
        z = trainer.z()
        q = model.q(z, settings)
        trainer.p = p = trainer.target(q)
        trainer.sample = i = int(q.amax(dim=1).argsort()[len(q) // 100]) if sample is None else sample
        samples = trainer.next_samples()
        batch, again = trainer.batch(samples), trainer.batch(samples)  # with the same random draws
        levels = model.autoencoder.encode(batch.augmented, batch.dropout)
        centroids = model.centroids(z, q).clone()
        unused = q.amax(dim=0) == 0  # merged away
        distances = squared_distances(z[i : i + 1], centroids)[0].masked_fill(unused, torch.inf)
        before = {
            "corrupted": model.unscaled(again.dropout(again.augmented))[0],
            "reconstruction": model.unscaled(model.autoencoder.decode(levels[-1][:1])[0])[0],
            "z": model.codes(trainer.inputs[i : i + 1])[0],
            "z_corrupted": levels[-1][0],
            "centroids": centroids,
            "distances": distances.masked_fill(unused, 0),
            "kernel": log_kernel(distances, settings.alpha).exp(),
            "logits": (model.head @ z[i]).masked_fill(unused, -torch.inf),
            "q": q[i],
            "q_corrupted": model.q(levels[-1][:1], settings)[0],
            "frequencies": cluster_frequencies(q),
            "p": p[i],
            "pull_on_sample": pulls_on(trainer, z[i : i + 1], p[i : i + 1])[0][0],
            "pull_on_head": pulls_on(trainer, z[i : i + 1], p[i : i + 1])[1],
            "others": z[:: max(1, len(z) // 600)],
            "other_labels": q[:: max(1, len(z) // 600)].argmax(dim=1),
        }
        kl = float(kl_divergence(p[i : i + 1], q[i : i + 1]))
    step, rate = trainer.step_count, trainer.stage.rate_at(trainer.stage_step)
    record = trainer.step()
    with torch.no_grad(), steady_arithmetic():
        z_after = model.codes(trainer.inputs[i : i + 1])
        moved = model.centroids(trainer.z(), model.q(trainer.z(), settings))
        after = {"z_after": z_after[0], "q_after": model.q(z_after, settings)[0], "centroids_after": moved}
    arrays = {name: tensor.cpu().numpy() for name, tensor in (before | after).items()}
    return StepTrace(
        i,
        step,
        settings,
        tuple(model.autoencoder.shapes),
        len(samples),
        rate,
        kl,
        record.losses,
        record.weights,
        **arrays,
    )
