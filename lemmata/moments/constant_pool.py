"""The fixed matrices in an integrand, with one object for all those that are multiples of each other."""

from __future__ import annotations

import random
from dataclasses import dataclass
from functools import cache
from typing import Any

import mpmath
from flint import arb, arb_mat, fmpz_mat

from lemmata.evaluation.errors import UndefinedValueError, UnsupportedError
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, to_mpf
from lemmata.quadrature.rational_functions import noise

_MOST_ENTRIES = 2_000_000


@dataclass(frozen=True, eq=False)
class Constant:
    index: int
    #: Scaled so that its first probe reads 1.
    value: arb_mat
    shape: tuple[int, int]


#: A number and a constant, whose product is some matrix. None is the identity; the number is 0 for zeros.
Multiple = tuple[arb, Any]


class Constants:
    """Matrices are told apart by u'Av for fixed random u and v, which costs no loop over the entries."""

    def __init__(self, number_system: MultiprecisionSystem) -> None:
        self.number_system = number_system
        self._known: dict[Any, list[tuple[arb, Constant]]] = {}
        self._count = self._entries = 0
        self.product, self.transpose = cache(self._product), cache(self._transpose)
        self.inverse, self.range = cache(self._inverse), cache(self._range)

    def multiple(self, value: Any, among: Any = 0) -> Multiple:
        """`among` is the size of the numbers that `value` came from: it is zero if it is their noise."""
        shape = value.nrows(), value.ncols()
        self._entries += shape[0] * shape[1]
        if self._entries > _MOST_ENTRIES:
            raise UnsupportedError("has too many large matrices in it")
        value = arb_mat(value).mid()
        readings = (_probes(shape[0], 0).transpose() * value * _probes(shape[1], 1)).mid()
        scale = readings[0, 0]
        if not abs(scale) > noise() * among:
            return arb(0), None
        mark = (readings[1, 1] / scale).mid()
        if shape[0] == shape[1]:
            unit = _probes(shape[0], 0).transpose() * _probes(shape[0], 1)
            if abs(mark - unit[1, 1] / unit[0, 0]) < noise():
                return (scale / unit[0, 0]).mid(), None
        alike = self._known.setdefault((shape, float(mark)), [])
        for other, constant in alike:
            if abs(mark - other) < noise():
                return scale, constant
        self._count += 1
        alike.append((mark, Constant(self._count, (value * (1 / scale)).mid(), shape)))
        return scale, alike[-1][1]

    def _product(self, left: Constant, right: Constant) -> Multiple:
        return self.multiple(left.value * right.value, among=1)

    def _transpose(self, constant: Constant) -> Multiple:
        return self.multiple(constant.value.transpose())

    def _inverse(self, constant: Constant) -> Multiple:
        return self.multiple(self.number_system.inverse(constant.value))

    def _range(self, constant: Constant) -> tuple[arb_mat | None, arb_mat | None]:
        """Orthonormal bases of the column space and of its complement; None for an empty one."""
        inside = _orthonormal(constant.value)
        if inside.ncols() == inside.nrows():
            return inside, None
        return inside, _orthonormal(
            arb_mat(self.number_system.build_identity(inside.nrows())) - inside * inside.transpose()
        )


def gram_factor(matrix: arb_mat) -> arb_mat:
    """F with F F' = matrix and as many columns as the rank, or one, by Cholesky's method with pivots."""
    size, found, rest = matrix.nrows(), [], matrix.mid()
    floor = noise() * max(abs(rest[i, i]) for i in range(size))
    while rest[(j := max(range(size), key=lambda i: rest[i, i])), j] > floor:
        unit = rest[j, j].rsqrt()
        found.append([(rest[i, j] * unit).mid() for i in range(size)])
        column = arb_mat(size, 1, found[-1])
        rest = (rest - column * column.transpose()).mid()
    if abs((_probes(size, 0).transpose() * rest * _probes(size, 1))[0, 0]) > 4 * size**2 * floor:
        raise UndefinedValueError("does not exist: a scale is not positive semidefinite")
    return arb_mat(found or [[0] * size]).transpose()


def eigenvectors(symmetric: arb_mat, number_system: MultiprecisionSystem) -> arb_mat:
    """An orthogonal matrix of them."""
    size = symmetric.nrows()
    vectors = mpmath.eigsy(mpmath.matrix([[to_mpf(x) for x in row] for row in symmetric.tolist()]))[1]
    return arb_mat([[number_system.to_ball(vectors[i, j]) for j in range(size)] for i in range(size)])


def _orthonormal(matrix: arb_mat) -> arb_mat:
    """By Gram and Schmidt, taking the longest column each time."""
    rows, found, floor = matrix.nrows(), list[Any](), None
    while len(found) < rows:
        columns = matrix.transpose().tolist()
        lengths = [sum((x * x for x in column), arb(0)).mid().sqrt().mid() for column in columns]
        longest = max(range(len(columns)), key=lengths.__getitem__)
        floor = lengths[longest] * noise() if floor is None else floor
        if not lengths[longest] > floor:
            break
        found.append([(x / lengths[longest]).mid() for x in columns[longest]])
        unit = arb_mat(rows, 1, found[-1])
        matrix = (matrix - unit * (unit.transpose() * matrix)).mid()
    return arb_mat(found).transpose()


@cache
def _probes(length: int, side: int) -> arb_mat:
    draw = random.Random(2 * length + side)
    return (
        arb_mat(fmpz_mat(length, 2, [2**61 + draw.getrandbits(62) for _ in range(2 * length)]))
        * arb(2) ** -62
    )
