"""Looking at a trainer. Nothing here alters it."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from declab.engine.predictor import Predictor
from declab.engine.trainer import Trainer
from declab.equations import kl_divergence_from_log
from declab.nn.hardware import steady_arithmetic
from declab.spec.snapshots import Array, Detail, Snapshot, watched_samples

_PATHWAY_SAMPLES = 10
_GRID = 64


@torch.no_grad()
@steady_arithmetic()
def take_snapshot(trainer: Trainer) -> Snapshot:
    model, settings = trainer.model, trainer.settings
    watched = torch.from_numpy(watched_samples(len(trainer.inputs))).to(trainer.device)
    z = trainer.z(watched).nan_to_num(0, 0, 0).clamp(-1e15, 1e15)  # a diverged run is still drawn
    arrays: dict[str, Array] = {}
    if trainer.p is not None and trainer.labels is not None:
        q = model.q(z, settings).nan_to_num(1 / settings.n_clusters)
        # The warm-up trains on hard labels; unless they are a person's, show the P that will take over from them.
        is_held = trainer.stage.task == "clustering" or trainer.guidance.corrections
        if is_held or settings.target == "neighbours":
            p = (trainer.p if is_held else trainer.target(model.q(trainer.z(), settings)))[watched].nan_to_num(0)
        else:
            p = trainer.target(q)
        centroids = model.centroids(z, q).nan_to_num(0, 0, 0)
        arrays = {"q": _array(q), "p": _array(p.half()), "centroids": _array(centroids)}
        pulls = pulls_on(trainer, z, p)[0].nan_to_num(0, 0, 0)
        arrays |= {"labels": _array(trainer.labels.byte()), "pull_sizes": _array(pulls.norm(dim=1))}
        if z.shape[1] == 2:
            arrays |= _plane(trainer, z, centroids) | {"pulls": _array(pulls)}
    stage = trainer.stage
    return Snapshot(
        trainer.step_count,
        len(trainer.changes),
        stage.phase,
        stage.title,
        trainer.stop_reason,
        _array(z),
        _pathway(trainer, watched),
        **arrays,
    )


@torch.no_grad()
@steady_arithmetic()
def take_detail(trainer: Trainer) -> Detail:
    """In full precision, so that it agrees with `predict`. The trainer must be past its start."""
    assert trainer.p is not None and trainer.pretrained_z is not None
    model = trainer.model
    predictor = Predictor(trainer.checkpoint(), trainer.first_settings, trainer.recipe, trainer.device)
    z, q = predictor.assign(trainer.inputs)
    z_here, q_here = (torch.from_numpy(array).float().to(trainer.device) for array in (z, q))
    centroids = codes = model.centroids(z_here, q_here)
    if not trainer.method.keeps_decoder:  # a dropped decoder knows only the codes of the pretraining
        members = F.one_hot(q_here.argmax(dim=1), q.shape[1]).float()
        codes = members.T @ trainer.pretrained_z / members.sum(dim=0).clamp_min(1)[:, None]
    decoded = model.unscaled(model.autoencoder.decode(codes)[0])
    p = trainer.p if trainer.stage.task == "clustering" or trainer.guidance.corrections else trainer.target(q_here)
    return Detail(z, q, _array(p), _array(centroids), _array(decoded))


def pulls_on(trainer: Trainer, z: Tensor, p: Tensor) -> tuple[Tensor, Tensor]:
    """−∂L/∂z and −∂L/∂head, with L the KL summed over these samples."""
    with torch.enable_grad():
        z = z.detach().requires_grad_()
        loss = len(z) * kl_divergence_from_log(p, trainer.model.log_q(z, trainer.settings))
        on_z, on_head = torch.autograd.grad(-loss, [z, trainer.model.head])
    return on_z, on_head


def _pathway(trainer: Trainer, watched: Tensor) -> Array:
    model, stage = trainer.model, trainer.stage
    network = model.autoencoder
    indices = watched[:: max(1, len(watched) // _PATHWAY_SAMPLES)][:_PATHWAY_SAMPLES]
    batch = trainer.batch(indices)
    clean, corrupted = batch.x, batch.dropout(batch.augmented)
    depth = stage.level + 1 if stage.task == "layer" else network.depth  # the layers above are still untrained
    restored = network.encode(corrupted)[depth]
    for level in reversed(range(depth)):
        restored = network.decode_level(level, restored)
    views = [model.unscaled(clean), model.unscaled(corrupted), model.unscaled(restored)]
    return _array(torch.stack(views).nan_to_num().clamp(-1e4, 1e4).half())


def _plane(trainer: Trainer, z: Tensor, centroids: Tensor) -> dict[str, Array]:
    points = torch.cat([z, centroids])
    low, high = points.amin(dim=0), points.amax(dim=0)
    centre, reach = (low + high) / 2, float((high - low).max()) * 0.58 + 1e-6
    xs, ys = (torch.linspace(-reach, reach, _GRID, device=z.device) + middle for middle in centre)
    grid = torch.stack(torch.meshgrid(xs, ys, indexing="xy"), dim=2).view(-1, 2)
    return {
        "extent": _array(torch.stack([xs[0], xs[-1], ys[0], ys[-1]])),
        "grid_q": _array(trainer.model.q(grid, trainer.settings).view(_GRID, _GRID, -1).nan_to_num().half()),
    }


def _array(tensor: Tensor) -> Array:
    return np.array(tensor.detach().cpu().numpy(), order="C")
