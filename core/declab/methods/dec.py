"""DEC (Xie, Girshick and Farhadi, 2016): after pretraining the decoder is dropped and KL(P‖Q) is the whole loss."""

from declab.methods.base import Method


class Dec(Method):
    keeps_decoder = False
