import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from declab import Settings, Trainer
from declab.engine.anchor import anchor_loss
from declab.engine.start import firm_samples


def test_firm_samples_lie_away_from_the_border():
    line = np.arange(40.0)[:, None] ** 1.01  # slightly uneven, so that no distances tie
    firm = firm_samples(line, np.arange(40) // 20, seed=0)
    assert np.flatnonzero(~firm).tolist() == list(range(16, 25))


def test_the_loss_counts_only_firm_samples():
    log_q = torch.tensor([[0.5, 0.5], [0.9, 0.1]]).log()
    loss = anchor_loss(log_q, torch.tensor([0, 1]), torch.tensor([True, False]))
    assert loss.item() == pytest.approx(3 * math.log(2) / 2)


def test_the_anchor_sleeps_until_clusters_drift_and_then_brings_them_back(digits):
    settings = Settings(method="dec", n_clusters=4, schedule=0.15, tol=0, refresh_interval=10)
    trainer = Trainer(digits.x, settings)
    while trainer.stage.task != "clustering":
        trainer.step()
    began = trainer.checkpoint()
    assert not any("anchor" in record.losses for record in trainer.run())
    kept = {}
    for anchor in (True, False):
        trainer = Trainer(digits.x, replace(settings, anchor=anchor))
        trainer.restore(began)
        first, second = trainer.model.head.tolist()[:2]
        trainer.change("centroid", (0, *second))
        trainer.change("centroid", (1, *first))
        assert any("anchor" in record.losses for record in list(trainer.run())) == anchor
        kept[anchor] = (trainer.labels == trainer.start_labels).float().mean()
    assert kept[True] > 0.9 > 0.6 > kept[False]
