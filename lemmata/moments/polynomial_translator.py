"""An expression of the language, at one point, as a polynomial in sources."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import sympy
from sympy import Basic, Rational, S
from sympy.core.relational import Relational

from lemmata.distributions import InverseWishart, MatrixBeta, MatrixF, MatrixT, Normal
from lemmata.distributions.backend import get_backend
from lemmata.evaluation.errors import SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.language import matrices as m
from lemmata.language import probability as pr
from lemmata.language.distributions import Distribution
from lemmata.language.nodes import Definition, Diag, EigMax, EigMin, FunctionMatrix, Kron, Pinv, Rank, Vec
from lemmata.language.probability import ProbabilityOperator
from lemmata.language.substitution import expand_definitions, substitute
from lemmata.moments import polynomial_functions as op
from lemmata.moments.polynomial import Algebra, Polynomial, Source, Spectral, product
from lemmata.moments.polynomial_expectation import Averaging
from lemmata.moments.standard_matrices import Moves, Sources, Triangle, selector
from lemmata.quadrature.rational_functions import rational

# These are taken apart even if they are fixed, so that an identity of size 10^12 is never written out.
_STRUCTURAL = (
    m.Identity,
    m.Zeros,
    m.MatrixSum,
    m.ScalarMultiple,
    m.MatrixProduct,
    m.Transpose,
    m.MatrixPower,
    Definition,
)
_SMALL = 50
_UNARY = {
    m.Transpose: lambda a: a.T,
    m.Entry: lambda a: a,
    m.Trace: Polynomial.trace,
    Pinv: op.pseudoinverse,
    Rank: lambda a: (op.pseudoinverse(a) * a).trace(),
    sympy.log: op.logarithm,
    sympy.exp: op.exponential,
    sympy.Abs: op.absolute,
    sympy.sign: lambda a: op.step(a, 0) - op.step(a * -1, 0),
}


@dataclass(frozen=True)
class _Definite:
    """A random symbol that is `outer` L L' `outer`', for the factor L of `inner`."""

    outer: Polynomial
    inner: Triangle


class Expansion:
    """Call it with an expression. A random symbol is fixed if the walker's point gives it a value."""

    def __init__(self, evaluator: Evaluator, moves: Moves, mean: Averaging) -> None:
        self.evaluator, self.mean, self.algebra = evaluator, mean, Algebra(evaluator.number_system)
        self.sources = Sources(self.algebra, moves)
        #: The name from which each random symbol's sources take theirs.
        self.names: dict[pr.RandomVariable, str] = {}
        self._known: dict[Basic, Polynomial] = {}
        self._definite: dict[Basic, _Definite] = {}
        self._varies = cache(self._depends)

    def __call__(self, expr: Basic) -> Polynomial:
        if expr not in self._known:
            self._known[expr] = self._expand(expr) if self._varies(expr) else self._fixed(expr)
        return self._known[expr]

    def average(self, node: Any, held: tuple[Source, ...] = ()) -> Polynomial:
        """An expectation, a variance or a probability, given the `held` sources."""
        if not isinstance(node, pr.Variance):
            return self.mean(self(node.args[0]), held)
        column = self._stacked(self(node.args[0]))
        centre = self.mean(column, held)
        return self.mean(column * column.T, held) - centre * centre.T

    def _depends(self, expr: Basic) -> bool:
        """Whether it has a random symbol that is neither fixed nor averaged away inside it."""
        if isinstance(expr, pr.RandomVariable):
            return expr not in self.evaluator.point
        return any(
            map(
                self._varies,
                expr.args[isinstance(expr, ProbabilityOperator) and not isinstance(expr, pr.Density) :],
            )
        )

    def _fixed(self, expr: Basic) -> Polynomial:
        if isinstance(expr, m.Identity | m.Zeros):
            shape = self.evaluator.get_shape(expr)
            return self.algebra.identity(shape[0]) if isinstance(expr, m.Identity) else self.algebra.of(shape)
        if isinstance(expr, m.Matrix):
            large = isinstance(expr, _STRUCTURAL) and max(self.evaluator.get_shape(expr)) > _SMALL
            return self._expand(expr) if large else self.algebra.constant(self.evaluator(expr))
        with suppress(UnsupportedError):
            return self.algebra.number(
                int(value) if isinstance(value := self.evaluator(expr), bool) else value
            )
        return self._expand(expr)

    def _expand(self, expr: Any) -> Polynomial:
        algebra, args = self.algebra, expr.args
        unsigned = isinstance(expr, sympy.Abs) or expr.is_Pow and expr.exp.is_even
        if unsigned and isinstance(det := expand_definitions(args[0]), m.Det):
            # The determinant of a square normal has a sign, which no function of singular values shows.
            with suppress(op.Stuck):
                matrix = self(det.args[0])
                return op.power(op.determinant(matrix * matrix.T), S(args[1] if expr.is_Pow else 1) / 2)
        if unary := _UNARY.get(type(expr)):
            return unary(self(args[0]))
        match expr:
            case pr.RandomVariable():
                return self._random(expr)
            case Definition():
                return self(args[1])
            case m.GuardedValue() | m.ScalarWrapper():
                return [*map(self, args)][0]
            case m.MatrixSum() | sympy.Add():
                return algebra.gathered(algebra.total(self(args[0]).shape, map(self, args)))
            case m.MatrixProduct() | m.ScalarMultiple() | sympy.Mul() | sympy.And():
                return product(map(self, args))
            case m.MatrixPower():
                return self._power(*args)
            case m.Det():
                return self._determinant(args[0])
            case m.Slice():
                return self._slice(expr)
            case m.BlockMatrix():
                return self._blocks([[self(block) for block in row] for row in args])
            case Vec():
                return self._stacked(self(args[0]))
            case Kron():
                return self._kron(*map(self, args))
            case Diag() | FunctionMatrix():
                return self._blocks(self._entries(expr))
            case EigMax() | EigMin() if self(args[0]).shape == (1, 1):
                return self(args[0])
            case pr.Density() if len(args[0]) == 1 and isinstance(
                symbol := expand_definitions(args[0][0]), pr.RandomVariable
            ):
                if not args[1] and not pr.find_random_variables(symbol.distribution):
                    return op.exponential(
                        self(m.to_expression(get_backend(symbol.distribution).build_log_density(symbol)))
                    )
            case pr.Expectation() | pr.Variance() | pr.Probability():
                return self.average(expr, self._held(expr))
        return self._scalar(expr)

    def _scalar(self, expr: Any) -> Polynomial:
        algebra, args = self.algebra, expr.args
        match expr:
            case sympy.Pow() if self._varies(expr.exp):
                return op.exponential(self(expr.exp) * op.logarithm(self(expr.base)))
            case sympy.Pow():
                return op.power(self(expr.base), rational(self.evaluator(expr.exp)))
            case Relational():
                gap, closed = self(expr.lhs) - self(expr.rhs), int(expr.rel_op in ("<=", ">=", "=="))
                above, below = op.step(gap, closed), op.step(gap * -1, closed)
                return {">": above, "<": below, "=": above * below, "!": above + below}[expr.rel_op[0]]
            case sympy.Or() | sympy.Piecewise():
                cases = args if isinstance(expr, sympy.Piecewise) else [(S.One, event) for event in args]
                return self._cases(cases, complete=isinstance(expr, sympy.Piecewise))
            case sympy.Not() | sympy.ITE() | sympy.Xor():
                return self(expr.to_nnf(simplify=False))
            case sympy.Heaviside():
                gap = self(args[0])
                return op.step(gap, 0) + op.step(gap, 1) * op.step(gap * -1, 1) * self(args[1])
            case sympy.Max() | sympy.Min():
                way = 1 if isinstance(expr, sympy.Max) else -1
                return reduce(
                    lambda a, b: a * op.step((a - b) * way, 1) + b * op.step((b - a) * way, 0),
                    map(self, args),
                )
            case sympy.Sum() | sympy.Product():
                *inner, (index, first, last) = expr.limits
                term = expr.func(expr.function, *inner) if inner else expr.function
                terms = [self(substitute(term, {index: S(k)})) for k in self._range(first, last)]
                return (
                    algebra.total((1, 1), terms)
                    if isinstance(expr, sympy.Sum)
                    else product([self(S.One), *terms])
                )
            case sympy.Function() if all(isinstance(arg, sympy.Expr) for arg in args):
                return algebra.scalar(expr.func(*(op.formula(self(arg)) for arg in args)))
        raise UnsupportedError("is not a function that quadrature reaches", expr)

    def _range(self, first: Any, last: Any) -> range:
        if (
            first.is_infinite
            or last.is_infinite
            or not 0 <= self.evaluator.evaluate_integer(last - first + 1) <= _SMALL**2
        ):
            raise UnsupportedError("has too many random terms")
        return range(self.evaluator.evaluate_integer(first), self.evaluator.evaluate_integer(last) + 1)

    def _cases(self, cases: Any, complete: bool) -> Polynomial:
        total, left = self.algebra.of((1, 1)), self.algebra.identity()
        for value, event in cases:
            if (chosen := left * self(event)).terms:
                total += chosen * self._only_where(chosen, value)
            left *= self(sympy.Not(event))
        if complete and left.terms:
            raise UnsupportedError("may have no case that applies")
        return total

    def _only_where(self, event: Polynomial, value: Basic) -> Polynomial:
        """The value, whose roots, logarithms and reciprocals need exist only on the event."""
        undefined, known, before = self.algebra.undefined, set(self._known), len(self.algebra.undefined)
        expanded = self(value)
        if len(undefined) > before:
            undefined[before:] = [event * step for step in undefined[before:]]
            # The same root may come again outside the event, but a random symbol has to stay one draw.
            self._known = {
                e: v for e, v in self._known.items() if e in known or isinstance(e, pr.RandomVariable)
            }
        return expanded

    # ---------------------------------------------------------------- matrices

    def _power(self, base: m.Matrix, exponent: Rational) -> Polynomial:
        if exponent == S.Half:
            return op.root(self(base))
        if exponent.q == 2:
            return self(m.MatrixPower(m.MatrixPower(base, S.Half), 2 * exponent))
        if exponent == -1:
            definite = self._as_definite(base)
            half = definite and definite.inner.inverse * op.inverse(definite.outer)
            return half.T * half if half else op.inverse(self(base))
        factor = self(base if exponent >= 0 else m.MatrixPower(base, S.NegativeOne))
        return product([self.algebra.identity(factor.shape[0]), *[factor] * abs(exponent.p)])

    def _determinant(self, matrix: m.Matrix) -> Polynomial:
        if definite := self._as_definite(matrix):
            return op.power(op.determinant(definite.outer), S(2)) * definite.inner.determinant
        return op.determinant(self(matrix))

    def _as_definite(self, matrix: m.Matrix) -> _Definite | None:
        self(matrix)
        definite = self._definite.get(expand_definitions(matrix))
        return (
            definite
            if definite and len(set(definite.outer.shape)) == len(definite.outer.terms) == 1
            else None
        )

    def _slice(self, expr: m.Slice) -> Polynomial:
        top, bottom, left, right = map(self.evaluator.evaluate_integer, expr.args[1:])
        whole = self(expr.args[0])
        if not (0 <= top < bottom <= whole.shape[0] and 0 <= left < right <= whole.shape[1]):
            raise SingularityError("is out of range", expr)
        rows, cols = (
            selector(self.algebra, top, bottom, whole.shape[0]),
            selector(self.algebra, left, right, whole.shape[1]),
        )
        return rows * whole * cols.T

    def _blocks(self, rows: list[list[Polynomial]]) -> Polynomial:
        def places(lengths: list[int]) -> list[Polynomial]:
            return [
                selector(self.algebra, sum(lengths[:i]), sum(lengths[: i + 1]), sum(lengths))
                for i in range(len(lengths))
            ]

        downs, acrosses = (
            places([row[0].shape[0] for row in rows]),
            places([block.shape[1] for block in rows[0]]),
        )
        placed = (
            down.T * block * across
            for down, row in zip(downs, rows, strict=True)
            for across, block in zip(acrosses, row, strict=True)
        )
        return self.algebra.gathered(self.algebra.total((downs[0].shape[1], acrosses[0].shape[1]), placed))

    def _stacked(self, matrix: Polynomial) -> Polynomial:
        cols = matrix.shape[1]
        if matrix.shape[0] == 1:
            return matrix.T
        return self._blocks([[matrix * selector(self.algebra, j, j + 1, cols).T] for j in range(cols)])

    def _kron(self, left: Polynomial, right: Polynomial) -> Polynomial:
        downs, acrosses = ([selector(self.algebra, i, i + 1, n) for i in range(n)] for n in left.shape)
        return self._blocks([[down * left * across.T * right for across in acrosses] for down in downs])

    def _entries(self, expr: Diag | FunctionMatrix) -> list[list[Polynomial]]:
        rows, cols = (self._range(S.Zero, length - 1) for length in expr.shape)
        if isinstance(expr, Diag):
            return [[self(m.to_expression(expr.args[0][i, 0])) * int(i == j) for j in cols] for i in rows]
        i, j, entry = expr.args[2:]
        return [[self(substitute(entry, {i: S(a), j: S(b)})) for b in cols] for a in rows]

    # ---------------------------------------------------------------- random symbols

    def _random(self, symbol: pr.RandomVariable) -> Polynomial:
        law, sources, label = symbol.distribution, self.sources, symbol.name
        name = self.names.setdefault(symbol, f"r{len(self.names)}")
        degrees = [getattr(law, key) for key in law.field_names if key.startswith(("nu", "delta"))]
        if any(map(self._varies, degrees)):
            raise UnsupportedError("has random degrees of freedom", symbol)
        degrees = [rational(self.evaluator(degree)) for degree in degrees]
        if isinstance(law, Normal | MatrixT):
            left, right = map(self._factor, law.args[1:])
            core = sources.rectangular(
                name, label, (left.shape[1], right.shape[1]), degrees[0] if degrees else None
            )
            return left * core * right.T if degrees else self(law.mean) + left * core * right.T
        outer = self._factor(law.scale)
        size, nu = outer.shape[1], degrees[0]
        if isinstance(law, InverseWishart):
            inner = sources.wishart(name, f"the inverse of {label}", size, nu + size - 1)
            inner = Triangle(inner.inverse.T, inner.factor.T, op.power(inner.determinant, S.NegativeOne))
        elif not _exists(law, degrees, size):
            raise UnsupportedError("has a scale that is a part of a larger random matrix", symbol)
        elif isinstance(law, MatrixBeta):
            inside = sources.ratio(name, f"the odds of {label}", size, nu, degrees[1], beta=True)
            return outer * inside * outer.T
        elif nu == 0:
            return self.algebra.of((outer.shape[0],) * 2)
        elif nu <= size - 1:
            delta = degrees[1] if isinstance(law, MatrixF) else None
            half = outer * sources.rectangular(name, f"a factor of {label}", (size, int(nu)), delta)
            return half * half.T
        elif isinstance(law, MatrixF):
            return outer * sources.ratio(name, label, size, nu, degrees[1], beta=False) * outer.T
        else:
            inner = sources.wishart(name, label, size, nu)
        self._definite[symbol] = _Definite(outer, inner)
        return outer * inner.factor * (outer * inner.factor).T

    def _factor(self, scale: Any) -> Polynomial:
        """Some F with F F' = scale. It may have any number of columns, since the laws are consistent."""
        try:
            self(scale)
            definite = self._definite.get(scale)
            return definite.outer * definite.inner.factor if definite else op.factor(self(scale))
        except op.Stuck:
            # The parts of a semidefinite scale need not be semidefinite.
            with suppress(UndefinedValueError):
                if found := self._factor_of_parts(scale):
                    return found
            raise

    def _factor_of_parts(self, scale: Any) -> Polynomial | None:
        args = scale.args
        match scale:
            case Definition() | m.Entry():
                return self._factor(args[-1])
            case m.MatrixSum() | sympy.Add() if not any(map(_is_negated, args)):
                return self.sources.joint_factor([*map(self._factor, args)])
            case m.ScalarMultiple() | sympy.Mul():
                factors = [*map(self._factor, args)]
                return product(factors) if sum(each.shape != (1, 1) for each in factors) < 2 else None
            case m.MatrixProduct():
                middle = len(args) // 2
                left, right = (product(map(self, half)) for half in (args[:middle], args[-middle:]))
                if left.shape == right.shape[::-1] and not (left - right.T).terms:
                    return left * self._factor(args[middle]) if len(args) % 2 else left
            case m.Slice() if args[1:3] == args[3:]:
                whole = self._factor(args[0])
                start, stop = map(self.evaluator.evaluate_integer, args[1:3])
                return selector(self.algebra, start, stop, whole.shape[0]) * whole
            case m.MatrixPower() if args[1] == -1 and (definite := self._as_definite(args[0])):
                return (definite.inner.inverse * op.inverse(definite.outer)).T
        return None

    def _held(self, node: ProbabilityOperator) -> tuple[Source, ...]:
        """The sources that `on` depends on, provided that conditioning on them is conditioning on it."""
        algebra, given = self.algebra, [*map(expand_definitions, node.args[1])]
        if any(
            symbol in self.evaluator.point and symbol not in given
            for symbol in pr.find_random_variables(node)
        ):
            raise UnsupportedError("is conditional on less than the mean around it", node)
        whole = all(symbol in given for symbol in pr.find_random_variables(*given))
        # Whole symbols, with all their ancestors, screen their sources off from everything else.
        for each in () if whole else map(self, given):
            varying = algebra.of(each.shape, (term for term in each if algebra.sources(*term[1:])))
            if varying.terms and not _is_one_source(varying):
                raise op.Stuck(varying)
        found = (
            s
            for each in map(self, given)
            for _, monomial, word in each
            for s in algebra.sources(monomial, word)
        )
        return tuple(dict.fromkeys(found))


def _exists(law: Distribution, degrees: list[Rational], size: int) -> bool:
    """Whether the law exists at the size of its scale's factor, which may be above its own."""
    beta = isinstance(law, MatrixBeta)
    return all(k.is_Integer or k > size - 1 for k in degrees[: 1 + beta]) and (
        not beta or sum(degrees) > size - 1
    )


def _is_negated(term: m.Matrix) -> bool:
    scalar = term.args[0] if isinstance(term, m.ScalarMultiple) else term
    return isinstance(scalar, sympy.Expr) and scalar.could_extract_minus_sign()


def _is_one_source(polynomial: Polynomial) -> bool:
    """Whether it is a rectangular source between constants that lose nothing of it."""
    algebra, (_, monomial, word) = polynomial.algebra, next(iter(polynomial))
    source, *others = algebra.sources(monomial, word)
    if others or len(polynomial.terms) > 1 or len(source.sizes) != 2:
        return False
    ((_, length, plain),) = algebra.standard(source)
    atoms = [atom for atom in word if isinstance(atom, Spectral)]
    if monomial != length or tuple(atoms) not in (plain, algebra.transposed(plain)[1]):
        return False
    at = word.index(atoms[0]) if atoms else 0
    sides = [*algebra.transposed(word[:at])[1], *word[at + 1 :]]
    return not atoms or all(algebra.constants.range(side)[1] is None for side in sides)
