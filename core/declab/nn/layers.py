"""Two of torch's layers, with the same weights and results, steered round slow CPU kernels."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_LARGE_PRODUCT = 1 << 22  # multiplications; below this the detour through Python costs more than it saves


class Dense(nn.Linear):
    """torch gives fp32 products to MKL, which leaves AVX-512 unused on AMD. oneDNN uses it, and takes half the time."""

    def forward(self, x: Tensor) -> Tensor:
        full_precision = x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if x.is_cpu and full_precision and len(x) * self.weight.numel() >= _LARGE_PRODUCT and _onednn_is_faster():
            product: Tensor = _OneDnnLinear.apply(x, self.weight, self.bias)
            return product
        return super().forward(x)


class TransposedConvolution(nn.ConvTranspose2d):
    """oneDNN's own addition of the bias can take several times as long as the convolution."""

    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        assert self.bias is not None and not isinstance(self.padding, str)
        y = F.conv_transpose2d(x, self.weight, None, self.stride, self.padding, self.output_padding)
        return y + self.bias.to(y.dtype)[:, None, None]


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return _times_transpose(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weight = context.saved_tensors
        gradient = gradient.contiguous()
        to_input = _times_transpose(gradient, weight.T) if context.needs_input_grad[0] else None
        return to_input, _times_transpose(gradient.T, x.T), gradient.sum(dim=0)


def _times_transpose(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    # The operator that torch.compile emits for linear layers; the public `to_mkldnn` route is no faster than MKL.
    product: Tensor = torch.ops.mkldnn._linear_pointwise(a, b, bias, "none", [], "")
    return product


@cache
def _onednn_is_faster() -> bool:
    cpu = torch.cpu.get_capabilities()
    amd_with_avx512 = "AMD" in cpu.get("cpu_name", "") and bool(cpu.get("avx512_f"))
    return amd_with_avx512 and hasattr(torch.ops.mkldnn, "_linear_pointwise")
