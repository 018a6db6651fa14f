"""One module for each distribution, and what they share. The matrix distributions have Dawid's parameters."""

from lemmata.distributions.inverse_wishart import InverseWishart
from lemmata.distributions.matrix_beta import MatrixBeta
from lemmata.distributions.matrix_f import MatrixF
from lemmata.distributions.matrix_t import MatrixT
from lemmata.distributions.normal import Normal
from lemmata.distributions.wishart import Wishart

__all__ = ["InverseWishart", "MatrixBeta", "MatrixF", "MatrixT", "Normal", "Wishart"]
