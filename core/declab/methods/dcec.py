"""DCEC (Guo, Liu, Zhu and Yin, 2017): the decoder stays, and the loss is reconstruction + γ·KL(P‖Q)."""

from declab.methods.base import Method
from declab.spec.settings import Settings


class Dcec(Method):
    def weight(self, term: str, settings: Settings) -> float:
        assert settings.gamma is not None
        return 1.0 if term == "reconstruction" else settings.gamma
