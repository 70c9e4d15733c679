"""DEPICT (Dizaji, Herandi, Deng, Cai and Huang, 2017): a softmax head over a clean and a corrupted pathway."""

import torch
from torch import Tensor
from torch.nn import functional as F

from declab.equations import balanced_target, cluster_frequencies, log_softmax_assignment, sharpened_target
from declab.methods.base import Method, Terms
from declab.spec.settings import Settings

_HIDDEN_WEIGHT = 0.1  # as in the authors' code
_FIRST_LOGIT = 4.0  # a centroid's lead at the start: sure enough to sharpen, soft enough to move


class Depict(Method):
    def log_q(self, z: Tensor, settings: Settings) -> Tensor:
        return log_softmax_assignment(z, self.head.to(z.dtype))

    def target(self, q: Tensor, settings: Settings) -> Tensor:
        # The start numbers its clusters from largest to smallest.
        prior = q.new_tensor(sorted(settings.prior, reverse=True)) if settings.prior else None
        return balanced_target(q, prior) if settings.target == "balanced" else sharpened_target(q, prior)

    def centroids(self, z: Tensor, q: Tensor) -> Tensor:
        """DEPICT has none; the Q-weighted mean of z stands in."""
        return q.T @ z / cluster_frequencies(q)[:, None]

    def initialise_head(self, centroids: Tensor) -> None:
        """θ such that θ_jᵀμ_j leads θ_kᵀμ_j at every centroid, by damped least squares."""
        mu = centroids.cpu()
        gram = mu @ mu.T
        damped = gram + (0.01 * gram.diag().mean() + 1e-8) * torch.eye(len(mu))
        self.head.data.copy_(_FIRST_LOGIT * torch.linalg.solve(damped, mu))

    def reconstruction_terms(self, x: Tensor, z: Tensor) -> Terms:
        """The corrupted pathway's decoder must match the clean encoder at every level."""
        with torch.no_grad():
            clean = self.autoencoder.encode(x)
        decoded = self.autoencoder.decode(z)
        # Not mse_loss, for which autocast would first copy these large maps to fp32.
        hidden = [(ours - theirs).square().mean() for ours, theirs in zip(decoded[1:-1], clean[1:-1], strict=True)]
        return {"reconstruction": F.mse_loss(decoded[0].float(), x), "hidden layers": sum(hidden, z.new_zeros(()))}

    def weight(self, term: str, settings: Settings) -> float:
        return _HIDDEN_WEIGHT if term == "hidden layers" else 1.0
