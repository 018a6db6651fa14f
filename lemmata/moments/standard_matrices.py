"""The six laws at identity scale, as polynomials in sources.

An integrand that singles out a subspace, as a'Wa or a block does, is no function of a source's eigenvalues.
The source is then split along that subspace into independent smaller ones, as in Bartlett's decomposition.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy
from flint import arb_mat, fmpq_mat
from sympy import Rational, S

from lemmata.distributions import eigenvalue_density
from lemmata.moments.constant_pool import Constant, eigenvectors
from lemmata.moments.polynomial import INFINITE, Algebra, Polynomial, Source, Spectral, Word, require_dense
from lemmata.moments.polynomial_functions import Stuck, determinant, factor, inverse
from lemmata.quadrature.pfaffian import EIGENVALUE

_LARGEST_DIAGONAL = 8


@dataclass(frozen=True)
class Split:
    """Orthonormal bases of a subspace and of its complement, on one side of a source."""

    side: int
    first: arb_mat
    second: arb_mat


#: How sources are to be rewritten, by name: split, or (if normal) centred on a matrix.
Moves = dict[str, Split | arb_mat]


@dataclass(frozen=True)
class Triangle:
    """A factor L of the definite matrix L L', with its inverse and the determinant of L L'."""

    factor: Polynomial
    inverse: Polynomial
    determinant: Polynomial


class Sources:
    def __init__(self, algebra: Algebra, moves: Moves) -> None:
        self.algebra, self.moves = algebra, moves

    def _move(self, name: str, *sizes: int) -> Split | arb_mat | None:
        """Another move may have widened the factor of a scale, and with it a source. Its own then lapses."""
        move = self.moves.get(name)
        if isinstance(move, Split):
            return move if move.side < len(sizes) and move.first.nrows() == sizes[move.side] else None
        return move if move is not None and (move.nrows(), move.ncols()) == sizes else None

    def rectangular(
        self, name: str, label: str, shape: tuple[int, int], delta: Rational | None
    ) -> Polynomial:
        """A standard matrix t, or a standard normal if there is no delta."""
        move, (rows, cols) = self._move(name, *shape), shape
        if not isinstance(move, Split):
            nu = Rational(cols)
            spectrum = (
                eigenvalue_density.get_wishart_density(rows, nu)
                if delta is None
                else eigenvalue_density.get_matrix_f_density(rows, nu, delta)
            )
            centre = None if move is None else self.algebra.constant(move)
            whole = self.algebra.standard(Source(name, label, shape, spectrum, centre))
            return whole - centre if centre else whole
        width, other = move.first.ncols(), shape[1 - move.side]
        first = self.rectangular(name + "a", label, (other, width), delta)
        spread = self.algebra.identity(other)
        if delta is not None:
            spread, delta = self.joint_factor([spread, first]), delta + width
        second = spread * self.rectangular(name + "b", label, (spread.shape[1], move.second.ncols()), delta)
        whole = first * self.algebra.constant(move.first).T + second * self.algebra.constant(move.second).T
        return whole if move.side else whole.T

    def joint_factor(self, factors: list[Polynomial]) -> Polynomial:
        """A factor of the sum of the F F'."""
        algebra, size = self.algebra, factors[0].shape[0]
        with suppress(Stuck):
            return factor(algebra.gathered(algebra.total((size, size), (f * f.T for f in factors))))
        total, start, parts = sum(f.shape[1] for f in factors), 0, []
        for each in factors:
            parts.append(each * selector(algebra, start, start + each.shape[1], total))
            start += each.shape[1]
        return algebra.total((size, total), parts)

    def wishart(self, name: str, label: str, size: int, nu: Rational) -> Triangle:
        """A standard Wishart that is not singular."""
        algebra, move = self.algebra, self._move(name, size)
        if not isinstance(move, Split):
            source = Source(name, label, (size,), eigenvalue_density.get_wishart_density(size, nu))
            root = algebra.spectral(source, (0, 0), sympy.sqrt(EIGENVALUE))
            return Triangle(root, inverse(root), determinant(root * root))
        width = move.first.ncols()
        top = self.wishart(name + "a", label, width, nu)
        bottom = self.wishart(name + "b", label, size - width, nu - width)
        below = self.rectangular(name + "c", label, (size - width, width), None)
        one, two = algebra.constant(move.first), algebra.constant(move.second)
        return Triangle(
            (one * top.factor + two * below) * one.T + two * bottom.factor * two.T,
            (one - two * bottom.inverse * below) * top.inverse * one.T + two * bottom.inverse * two.T,
            top.determinant * bottom.determinant,
        )

    def ratio(
        self, name: str, label: str, size: int, first: Rational, second: Rational, beta: bool
    ) -> Polynomial:
        """A standard matrix beta, or a standard matrix F."""
        algebra, move = self.algebra, self._move(name, size)
        if isinstance(move, Split):
            # Only the block has a law that we use. The rest stands as a source that cannot be averaged.
            one, two = algebra.constant(move.first), algebra.constant(move.second)
            shape = two.shape[::-1]
            rest = two * algebra.standard(
                Source(name + "b", label, shape, eigenvalue_density.EigenvalueDensity(shape[0], S.Zero))
            )
            return (
                one * self.ratio(name + "a", label, one.shape[1], first, second, beta) * one.T + rest + rest.T
            )
        source = Source(
            name,
            label,
            (size,),
            (eigenvalue_density.get_beta_odds_density if beta else eigenvalue_density.get_matrix_f_density)(
                size, first, second
            ),
        )
        if not beta:
            return algebra.spectral(source, (0, 0), EIGENVALUE)
        parts = (algebra.spectral(source, (0, 0), f) for f in (EIGENVALUE / (1 + EIGENVALUE), INFINITE))
        return algebra.total((size, size), parts)


def selector(algebra: Algebra, start: int, stop: int, size: int) -> Polynomial:
    """These rows of the identity."""
    if stop - start == size:
        return algebra.identity(size)
    require_dense(size)
    rows: fmpq_mat = algebra.number_system.build_filled(stop - start, size, 0)
    for i in range(stop - start):
        rows[i, start + i] = 1
    return algebra.constant(rows)


def remedy(polynomial: Polynomial) -> Moves:
    """A way to rewrite one source that may make this polynomial a function of eigenvalues; empty if none."""
    algebra = polynomial.algebra
    words = [(word, False) for _, _, word in polynomial]
    meanings = (algebra.meanings[s] for _, monomial, _ in polynomial for s in algebra.symbols(monomial))
    words += [(meaning, True) for meaning in meanings if isinstance(meaning, tuple)]
    sources = dict.fromkeys(s for _, monomial, word in polynomial for s in algebra.sources(monomial, word))
    for source in sources if polynomial.shape == (1, 1) else ():
        if source.is_normal and not source.centre and (centre := _centre(polynomial, source)):
            return {source.name: centre.dense()}
    for word, cyclic in words:
        for i, atom in enumerate(word):
            if (
                isinstance(atom, Spectral)
                and not atom.source.centre
                and (split := _split(algebra, word, i, cyclic))
            ):
                return {atom.source.name: split}
    # A linear form in a normal matrix is a sum of linear forms in its rows.
    for word in (word for word, cyclic in words if cyclic):
        atom, *others = (each for each in word if isinstance(each, Spectral))
        source = atom.source
        if not others and source.is_normal and not source.centre and atom.sides[0] != atom.sides[1]:
            side = int(source.sizes[1] < source.sizes[0])
            if 1 < (size := source.sizes[side]) <= _LARGEST_DIAGONAL:
                return _peeled(source.name, side, arb_mat(size, size) ** 0, False)
    return {}


def diagonalising(scalar: Polynomial) -> Moves:
    """Splits a normal or Wishart source right down, along the eigenvectors of a C in tr CW or tr CZZ'."""
    algebra = scalar.algebra
    for word in (algebra.meanings[s] for _, monomial, _ in scalar for s in algebra.symbols(monomial)):
        atoms: Any = word if isinstance(word, tuple) else ()
        for before, middle, after in zip(atoms[-1:] + atoms, atoms, atoms[1:] + atoms[:1], strict=False):
            source: Any = isinstance(middle, Constant) and after.source
            quadratic = source and source is before.source and before.sides[1] == after.sides[0]
            if (
                quadratic
                and source.spectrum.rate
                and not source.centre
                and middle.shape[0] <= _LARGEST_DIAGONAL
            ):
                vectors = eigenvectors(middle.value + middle.value.transpose(), algebra.number_system)
                return _peeled(source.name, after.sides[0], vectors, len(source.sizes) == 1)
    return {}


def _peeled(name: str, side: int, vectors: arb_mat, symmetric: bool) -> Moves:
    size, rows = vectors.nrows(), vectors.tolist()
    if size == 1:
        return {}
    moves: Moves = {name: Split(side, arb_mat([row[:1] for row in rows]), arb_mat([row[1:] for row in rows]))}
    rest = arb_mat(size - 1, size - 1) ** 0
    below = _peeled(name + "c", 0, rest, False) if symmetric else {}
    return moves | below | _peeled(name + "b", 0 if symmetric else 1, rest, symmetric)


def _split(algebra: Algebra, word: Word, i: int, cyclic: bool) -> Split | None:
    """Along the subspace that a neighbouring constant keeps, if it does not keep all."""
    atom: Any = word[i]
    for leg, j in enumerate((i - 1, i + 1)):
        if (cyclic or 0 <= j < len(word)) and isinstance(beside := word[j % len(word)], Constant):
            kept, lost = algebra.constants.range(beside if leg else algebra.constants.transpose(beside)[1])
            if lost is not None:
                # A block of the inverse of a Wishart is the inverse of a Schur complement, which comes last.
                last = len(atom.source.sizes) == 1 and atom.function.as_base_exp()[1].is_negative
                return Split(
                    atom.sides[leg], *((lost, kept) if last and atom.source.spectrum.rate else (kept, lost))
                )
    return None


def _centre(scalar: Polynomial, source: Source) -> Polynomial | None:
    """M, if the scalar is a multiple of |Z + M|² but for terms that are free of Z."""
    algebra, shape = scalar.algebra, (source.sizes[0], source.sizes[1])
    whole = algebra.standard(source)
    ((_, square, _),), ((_, length, _),) = (whole.T * whole).trace(), whole
    linear, weight = algebra.of(shape), scalar.terms.get((square, ()))
    for number, monomial, _ in scalar if weight else ():
        word = algebra.meanings.get(monomial / length)
        if (
            isinstance(word, tuple)
            and len(atoms := list(algebra.atoms(monomial))) == 1
            and atoms[0].source is source
        ):
            rest = algebra.word(atoms[0].shape[::-1], tuple(atom for atom in word if atom is not atoms[0]))
            linear += (rest.T if atoms[0].sides == (0, 1) else rest) * (number / weight / 2)
    if not linear.terms:
        return None
    left = scalar - ((whole + linear).T * (whole + linear)).trace() * weight
    return None if any(source in algebra.sources(monomial) for _, monomial, _ in left) else linear
