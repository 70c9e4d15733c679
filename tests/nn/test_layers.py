import pytest
import torch
from torch import nn

from declab.nn.layers import Dense, TransposedConvolution


@pytest.mark.parametrize(
    ("ours", "theirs", "arguments", "shape"),
    [
        (Dense, nn.Linear, (300, 200), (129, 300)),
        (TransposedConvolution, nn.ConvTranspose2d, (6, 3, 3, 2, 1, (1, 0)), (5, 6, 4, 7)),
    ],
)
def test_a_layer_gives_torchs_values_and_gradients(ours, theirs, arguments, shape):
    torch.manual_seed(0)
    ours, theirs, x = ours(*arguments), theirs(*arguments), torch.randn(shape, requires_grad=True)
    ours.load_state_dict(theirs.state_dict())
    results = [
        (layer(x), *torch.autograd.grad(layer(x).sin().sum(), [x, *layer.parameters()])) for layer in (ours, theirs)
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
