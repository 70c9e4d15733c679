"""A fourth method, for test_fourth_method.py: DEC with a term that keeps the codes small, and a recipe of its own."""

from dataclasses import replace

from declab.equations import kl_divergence_from_log, log_soft_assignment, mean_squared_error, sharpened_target
from declab.methods import fast
from declab.methods.base import Loss, Method


class Tidy(Method):
    name = "tidy"
    own_settings = ("alpha", "gamma")
    has_centroids = True
    keeps_decoder = False

    def log_q(self, z, head, settings):
        return log_soft_assignment(z, head, settings.alpha)

    def target(self, q, settings):
        return sharpened_target(q)

    def pretraining_loss(self, batch, stage):
        return Loss({"reconstruction": mean_squared_error(batch.decode(batch.encode_corrupted())[0], batch.x)})

    def clustering_loss(self, batch, settings):
        z = batch.encode_corrupted()
        log_q = self.log_q(z, batch.head, settings)
        terms = {"KL": kl_divergence_from_log(batch.p, log_q), "tidiness": z.square().mean()}
        return Loss(terms, weights={"tidiness": settings.gamma / 1000}, log_q=log_q)

    def fast_recipe(self, data_shape, settings):
        return (fast.for_vectors if len(data_shape) == 2 else fast.for_images)(data_shape, settings)

    def paper_recipe(self, data_shape, settings):
        return replace(self.fast_recipe(data_shape, settings), optimiser="sgd")
