import torch
from torch import nn

from declab.nn.networks import TransposedConvolution


def test_the_transposed_convolution_gives_torchs_values_and_gradients():
    torch.manual_seed(0)
    ours, theirs = (kind(6, 3, 3, 2, 1, (1, 0)) for kind in (TransposedConvolution, nn.ConvTranspose2d))
    x = torch.randn((5, 6, 4, 7), requires_grad=True)
    ours.load_state_dict(theirs.state_dict())
    results = [
        (layer(x), *torch.autograd.grad(layer(x).sin().sum(), [x, *layer.parameters()])) for layer in (ours, theirs)
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
