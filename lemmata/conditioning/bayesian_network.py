"""A statement's random symbols at one point, as variables with laws, and the changes of variables on them.

A move that is not a definition or an affine image of a normal is only a guess, until the joint densities
before and after it are seen to agree.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any

from flint import fmpq
from sympy import Basic, Expr, Integer, S, Tuple

from lemmata.conditioning.identity_testing import DEFINITE, FRACTION, RECTANGULAR, Probes
from lemmata.distributions import InverseWishart, MatrixBeta, MatrixF, MatrixT, Normal, Wishart
from lemmata.distributions.densities import evaluate_log_density, is_nonnegative
from lemmata.distributions.density_terms import inverse, subtract_matrices
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import to_sympy
from lemmata.language.distributions import Distribution
from lemmata.language.matrices import (
    BlockMatrix,
    ConstantMatrix,
    Identity,
    Matrix,
    MatrixProduct,
    MatrixSum,
    MatrixSymbol,
    Slice,
    Transpose,
    Zeros,
)
from lemmata.language.node import get_symbols, rewrite_tree
from lemmata.language.nodes import Cholesky, ExternalCall, FunctionMatrix, Kron, Vec
from lemmata.language.probability import Density, ProbabilityOperator, RandomVariable
from lemmata.language.scalars import Dim

_RANGES = {Normal: RECTANGULAR, MatrixT: RECTANGULAR, MatrixBeta: FRACTION}
#: How many changes of variables one point may take.
MAX_MOVES = 600


class Hierarchy:
    """Variables, each with a law that has a density, given those before it. A move returns a changed copy."""

    def __init__(self, probes: Probes) -> None:
        self.probes = probes
        self._laws: dict[MatrixSymbol, Distribution] = {}
        #: What each retired variable is, in terms of newer ones.
        self._meanings: dict[Basic, Matrix] = {}
        self._written: dict[Basic, Any] = {}
        self._made = 0
        self._moves = [0]
        #: The joint log density of all that was observed, and the number of its coordinates.
        self.log_density: Any = fmpq(0)
        self.dimension = 0
        #: The expressions whose joint law every move has to keep.
        self.wanted: list[Basic] = []

    # ---------------------------------------------------------------- reading

    def written(self, expr: Basic) -> Any:
        """In terms of the present variables."""
        if expr not in self._written:
            retired = [symbol for symbol in get_symbols(expr) if symbol in self._meanings]
            meanings = {
                old: self.written(self._meanings[old]) for old in sorted(retired, key=lambda s: s.name)
            }
            self._written[expr] = rewrite_tree(expr, self.probes.folded, meanings) if retired else expr
        return self._written[expr]

    def tidied(self, expr: Matrix) -> Matrix:
        return self.probes.tidied(self.written(expr))

    def law(self, variable: MatrixSymbol) -> Distribution:
        law = self._laws[variable]
        law = self._laws[variable] = law.from_args(
            *(self.tidied(a) if isinstance(a, Matrix) else a for a in law.args)
        )
        return law

    def depends(self, *exprs: Basic) -> list[MatrixSymbol]:
        """The variables that matter to the expressions, oldest first."""
        found: set[MatrixSymbol] = set()
        for expr in map(self.written, exprs):
            found.update(
                self.probes.depends(expr) if isinstance(expr, Matrix) else self.probes.mentioned(expr)
            )
        return [variable for variable in self._laws if variable in found]

    def parents(self, variable: MatrixSymbol) -> list[MatrixSymbol]:
        return self.depends(*self.law(variable).args)

    def ancestry(self, *exprs: Basic) -> list[MatrixSymbol]:
        """The variables that matter, with their ancestors, oldest first."""
        found = set(self.depends(*exprs))
        for variable in reversed(list(self._laws)):
            if variable in found:
                found.update(self.parents(variable))
        return [variable for variable in self._laws if variable in found]

    def children(self, variable: MatrixSymbol) -> list[MatrixSymbol]:
        return [child for child in list(self._laws) if variable in self.parents(child)]

    def log_density_at(self, law: Distribution, at: Matrix, place: Evaluator) -> Any:
        return evaluate_log_density(
            type(law), place.evaluate_all(law.args), place(at), self.probes.number_system
        )

    # ---------------------------------------------------------------- changing

    def copy(self) -> Hierarchy:
        self._moves[0] += 1
        if self._moves[0] > MAX_MOVES:
            raise UnsupportedError(f"takes more than {MAX_MOVES} changes of variables")
        twin = copy(self)
        twin._laws, twin._meanings, twin._written = dict(self._laws), dict(self._meanings), {}
        return twin

    def add(self, law: Distribution, before: MatrixSymbol | None = None) -> MatrixSymbol:
        """Adds a variable in place: last, or just before another."""
        self._made += 1
        variable = self.probes.variable(self._made, law.shape, _RANGES.get(type(law), DEFINITE))
        items = list(self._laws.items())
        items.insert(list(self._laws).index(before) if before is not None else len(items), (variable, law))
        self._laws = dict(items)
        return variable

    def retire(self, variable: MatrixSymbol, meaning: Matrix) -> Hierarchy:
        """Replaces a variable in place."""
        del self._laws[variable]
        self._meanings[variable], self._written = meaning, {}
        return self

    def recast(
        self, variable: MatrixSymbol, law: Distribution, meaning: Callable[[MatrixSymbol], Matrix]
    ) -> tuple[Hierarchy, MatrixSymbol]:
        """The variable as a function of a new one with this law."""
        after = self.copy()
        new = after.add(law, variable)
        return after.retire(variable, meaning(new)), new

    def confirmed(
        self, before: Hierarchy, log_jacobian: Callable[[Evaluator], Any] = lambda place: 0
    ) -> Hierarchy:
        """Requires that a one-to-one move kept the joint density. Both have mass 1, so a constant may go."""
        old = [(self.written(before.law(v)), self.written(v)) for v in before._laws if v not in self._laws]
        new = [(self.law(v), v) for v in list(self._laws) if v not in before._laws]

        def total(factors: Sequence[tuple[Distribution, Matrix]], place: Evaluator) -> Any:
            return sum(self.log_density_at(law, at, place) for law, at in factors)

        here, there = self.probes.places[:2]
        if self.probes.differ(
            total(old, here) + log_jacobian(here) + total(new, there),
            total(old, there) + log_jacobian(there) + total(new, here),
        ):
            raise UnsupportedError("has a guessed law that the densities do not confirm")
        return self

    # ---------------------------------------------------------------- definitions

    def unmixed(self, variable: MatrixSymbol) -> Hierarchy:
        """A matrix t or F as the mixture that defines it."""
        after = self.copy()
        return after.retire(variable, after.add(after.mixand(self.law(variable), variable), variable))

    def mixand(self, law: Distribution, before: MatrixSymbol | None = None) -> Distribution:
        """Adds the inverse Wishart that a matrix t or F mixes over, and returns the law given that."""
        if isinstance(law, MatrixF):
            return Wishart.from_args(law.nu, self.add(InverseWishart.from_args(law.delta, law.scale), before))
        phi = self.add(InverseWishart.from_args(law.delta, law.colscale), before)
        return Normal.from_args(Zeros(*law.shape), law.rowscale, phi)

    def inverted(self, variable: MatrixSymbol) -> tuple[Hierarchy, MatrixSymbol]:
        """A Wishart as the inverse of an inverse Wishart."""
        law = self.law(variable)
        return self.recast(
            variable, InverseWishart.from_args(law.nu - variable.rows + 1, inverse(law.scale)), inverse
        )

    def transposed(self, variable: MatrixSymbol) -> tuple[Hierarchy, MatrixSymbol]:
        law = self.law(variable)
        return self.recast(variable, Normal.from_args(Transpose(law.mean), law.colcov, law.rowcov), Transpose)

    def stacked(self, variable: MatrixSymbol) -> tuple[Hierarchy, MatrixSymbol]:
        """A normal matrix as one column."""
        law, (rows, cols) = self.law(variable), variable.shape
        column = Normal.from_args(Vec(law.mean), Kron(law.colcov, law.rowcov), Identity(S.One))
        return self.recast(
            variable,
            column,
            lambda v: BlockMatrix(Tuple(*(part(v, j * rows, (j + 1) * rows) for j in range(cols)))),
        )


class Reader:
    """Rewrites expressions with numbers for sizes, and a hierarchy's variables for random symbols."""

    def __init__(self, hierarchy: Hierarchy, evaluator: Evaluator, on: Iterable[Matrix] = ()) -> None:
        self.hierarchy, self.probes, self.evaluator, self.on = hierarchy, hierarchy.probes, evaluator, set(on)
        self._sizes = {s: Integer(int(value)) for s, value in evaluator.point.items() if isinstance(s, Dim)}
        self._done: dict[Basic, Basic] = {}

    def __call__(self, expr: Basic) -> Any:
        read = self._read(expr)
        self.hierarchy.wanted += read.args if isinstance(read, Tuple | Distribution) else [read]
        return read

    def _read(self, expr: Basic) -> Any:
        if expr not in self._done:
            self._done[expr] = self._rebuilt(expr)
        return self._done[expr]

    def _rebuilt(self, expr: Basic) -> Basic:
        match expr:
            case RandomVariable():
                return self._drawn(self._read(expr.distribution))
            case MatrixSymbol():
                return self.probes.constant(self.evaluator(expr))
            case ProbabilityOperator():
                # An inner average is a function of what it is given, and is known if that is.
                if not self.on.issuperset(
                    [*expr.args[1], *(expr.args[0] if isinstance(expr, Density) else ())]
                ):
                    raise UnsupportedError("is given something else than the average around it", expr)
                return self.probes.constant(self.evaluator(expr))
            case ExternalCall():
                name, _, procedure, inputs = expr.args
                return ExternalCall(name, self._read(Zeros(*expr.shape)), procedure, self._read(inputs))
            case Identity() | ConstantMatrix():
                return expr.func(*map(Integer, self.evaluator.get_shape(expr)[: len(expr.args)]))
            case Slice():
                return Slice(
                    self._read(expr.args[0]), *(bound.xreplace(self._sizes) for bound in expr.args[1:])
                )
            case FunctionMatrix():
                return FunctionMatrix(
                    *map(Integer, self.evaluator.get_shape(expr)), *expr.args[2:4], self._read(expr.args[4])
                )
        args = tuple(map(self._read, expr.args))
        return expr if args == expr.args else expr.func(*args)

    def _drawn(self, law: Distribution) -> Matrix:
        """A draw, as an affine image of variables that have densities."""
        if any(self.probes.mentioned(arg) for arg in law.args if not isinstance(arg, Matrix)):
            raise UnsupportedError("has random degrees of freedom")
        core = Core(law, self.probes)
        return core.mean if core.distribution is None else core.spread(self._core_drawn(core.distribution))

    def _core_drawn(self, law: Distribution) -> Matrix:
        add, size = self.hierarchy.add, law.shape[0]
        low = [nu for nu in map(self.probes.base, degrees(law)) if not nu > int(size) - 1]
        if isinstance(law, MatrixBeta):
            if low:
                raise UnsupportedError("has a singular beta law")
            return congruent(Cholesky(law.scale), add(MatrixBeta.from_args(law.nu1, law.nu2, Identity(size))))
        if not low:
            return add(law)
        rows, scale = (
            to_sympy(low[0]),
            (self.hierarchy.mixand(law) if isinstance(law, MatrixF) else law).scale,
        )
        factor = add(Normal.from_args(Zeros(rows, size), Identity(rows), scale))
        return MatrixProduct(Transpose(factor), factor)


class Core:
    """A law as `mean` + `left` V `right`', where V has `law`, with definite scales. None is no V at all."""

    def __init__(self, law: Distribution, probes: Probes) -> None:
        self.probes, self.centred = probes, not isinstance(law, Normal)
        self.mean = Zeros(*law.shape) if self.centred else law.mean
        names = [name for name in law.field_names if name.endswith(("scale", "cov"))]
        factors = [self._factored(getattr(law, name)) for name in names]
        self.distribution: Distribution | None = None
        if None in factors or isinstance(law, Wishart | MatrixF) and probes.base(law.nu) == 0:
            return
        (self.left, self.rows, _), (self.right, self.cols, _) = factors[0], factors[-1]
        self.whole = isinstance(self.left, Identity) and isinstance(self.right, Identity)
        changed = {name: factor[2] for name, factor in zip(names, factors, strict=True)}
        if not self.whole:
            changed["mean"] = Zeros(self.left.cols, self.right.cols)
        self.distribution = law.from_args(
            *(changed.get(name, getattr(law, name)) for name in law.field_names)
        )

    def spread(self, core: Matrix) -> Matrix:
        return (
            core
            if self.whole
            else MatrixSum(self.mean, MatrixProduct(self.left, core, Transpose(self.right)))
        )

    def gathered(self, draw: Matrix) -> Matrix:
        """The V that gives this draw, if any does."""
        return (
            draw
            if self.whole
            else MatrixProduct(self.rows, subtract_matrices(draw, self.mean), Transpose(self.cols))
        )

    def _factored(self, scale: Matrix) -> Any:
        """A, P and C = P scale P', which is definite, with scale = A C A'. None if the scale is zero."""
        probes, size = self.probes, int(scale.rows)
        scale = probes.tidied(scale)
        varies = bool(probes.depends(scale))
        values = [
            place(scale) for place in probes.places[: 4 if varies and scale not in probes.ranges else 1]
        ]
        if probes.ranges.get(scale) == RECTANGULAR or not all(
            is_nonnegative(v, probes.number_system) for v in values
        ):
            raise UnsupportedError("has a law whose scale is not semidefinite")
        kept = probes.pivots(values[0])[0]
        if len(kept) == size:
            return Identity(scale.rows), Identity(scale.rows), scale
        if varies:
            raise UnsupportedError("has a law whose scale is random and singular")
        if not kept:
            return None
        picker = probes.constant(probes.units(kept, size))
        corner = probes.tidied(congruent(picker, scale))
        return probes.tidied(MatrixProduct(scale, Transpose(picker), inverse(corner))), picker, corner


def degrees(law: Distribution) -> list[Expr]:
    """The degrees of freedom that may make a law singular."""
    return [getattr(law, name) for name in law.field_names if name.startswith("nu")]


def congruent(a: Matrix, middle: Matrix) -> Matrix:
    return middle if isinstance(a, Identity) else MatrixProduct(a, middle, Transpose(a))


def part(a: Matrix, top: Any, bottom: Any, left: Any = 0, right: Any = None) -> Matrix:
    return Slice(a, *map(Integer, (top, bottom, left, a.cols if right is None else right)))
