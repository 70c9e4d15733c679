import pytest
import torch

from declab.nn.optimiser import Optimiser

TORCHS = {"adam": torch.optim.Adam, "sgd": lambda weights, lr: torch.optim.SGD(weights, lr, momentum=0.9)}


def weights():
    generator = torch.Generator().manual_seed(0)
    shapes = {"kernel": (4, 3, 2, 2), "bias": (4,), "unused": (2,)}
    made = {name: torch.randn(shape, generator=generator) for name, shape in shapes.items()}
    made["kernel"] = made["kernel"].to(memory_format=torch.channels_last)
    return {name: weight.requires_grad_() for name, weight in made.items()}


def loss(weights):
    return (weights["kernel"].flatten(1).cumsum(dim=1).sum(dim=1) + weights["bias"]).sin().sum()


@pytest.mark.parametrize("kind", TORCHS)
def test_it_takes_torchs_steps_also_after_reloading_its_state(kind):
    ours, theirs = weights(), weights()
    optimiser, reference = Optimiser(kind, ours), TORCHS[kind](theirs.values(), lr=0.01)
    for step in range(6):
        if step == 3:
            state, optimiser = optimiser.state, Optimiser(kind, ours)
            optimiser.load({name: value.numpy() for name, value in state.items()})
        optimiser.step(loss(ours), 0.01)
        reference.zero_grad()
        loss(theirs).backward()
        reference.step()
    torch.testing.assert_close(ours, theirs)
    assert not torch.equal(ours["bias"], weights()["bias"])
