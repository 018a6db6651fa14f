"""A formula in one variable: its values in ball arithmetic, and the places where it is not smooth."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import combinations
from typing import Any

import sympy
from flint import arb, arb_poly, ctx, fmpq, fmpq_poly
from sympy import Basic, Expr
from sympy.core.relational import Relational

from lemmata.evaluation.errors import EvaluationError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import RELATIONS, MultiprecisionSystem
from lemmata.language.matrices import GuardedValue
from lemmata.language.node import Node, find_nodes, get_symbols, walk_tree
from lemmata.language.nodes import EigMax, EigMin, ExternalCall, Pinv, Rank
from lemmata.language.probability import ProbabilityOperator
from lemmata.quadrature.rational_functions import fraction, irreducibles, ratio, rational, written

Function = Callable[[Any], Any]

_BALL_FUNCTIONS: dict[type, Any] = {
    sympy.exp: arb.exp,
    sympy.log: lambda a: _positive(a).log(),
    sympy.Abs: abs,
    sympy.Max: lambda *args: reduce(arb.max, args),
    sympy.Min: lambda *args: reduce(arb.min, args),
    sympy.sign: lambda a: arb(int(a > 0) - int(a < 0)),
    sympy.Heaviside: lambda a, at_zero: arb(1) if a > 0 else arb(0) if a < 0 else at_zero,
    sympy.And: lambda *args: all(args),
    sympy.Or: lambda *args: any(args),
    sympy.Not: operator.not_,
    sympy.erf: arb.erf,
    sympy.erfc: arb.erfc,
    sympy.gamma: arb.gamma,
    sympy.loggamma: arb.lgamma,
    sympy.factorial: lambda a: (a + 1).gamma(),
    sympy.sin: arb.sin,
    sympy.cos: arb.cos,
    sympy.atan: arb.atan,
    sympy.sinh: arb.sinh,
    sympy.cosh: arb.cosh,
    sympy.tanh: arb.tanh,
}
_ENTIRE = (sympy.exp, sympy.erf, sympy.erfc, sympy.sin, sympy.cos, sympy.atan, sympy.sinh, sympy.cosh)
#: These level off, so all their change may lie in a narrow stretch that no grid finds by itself.
_LEVELLING = (sympy.erf, sympy.erfc, sympy.tanh, sympy.atan, sympy.cosh)
#: The values of its arguments at which a function may stop being smooth. A gamma function has more poles left
#: of 0, where no quadrature converges.
_SINGULAR_AT: dict[type, tuple[int, ...]] = {
    **dict.fromkeys((*_ENTIRE, sympy.tanh, sympy.asinh, sympy.Piecewise), ()),
    **dict.fromkeys((sympy.log, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Ei, sympy.expint), (0,)),
    **dict.fromkeys((sympy.gamma, sympy.loggamma, sympy.polygamma, sympy.beta, sympy.binomial), (0,)),
    **dict.fromkeys((sympy.factorial, sympy.uppergamma, sympy.lowergamma), (0,)),
    **dict.fromkeys((sympy.besseli, sympy.besselj, sympy.besselk, sympy.bessely), (0,)),
    **dict.fromkeys((sympy.asin, sympy.acos, sympy.atanh, sympy.acosh), (-1, 1)),
    sympy.zeta: (1,),
}
_BRANCHING = (sympy.Abs, sympy.Max, sympy.Min, sympy.sign, sympy.Heaviside, sympy.Piecewise)
_STEPPED = (sympy.floor, sympy.ceiling, sympy.Mod, sympy.frac, sympy.DiracDelta, sympy.tan, sympy.cot)
_OPAQUE = (sympy.Integral, sympy.Sum, sympy.Product)
_ROUGH = (*_BRANCHING, *_STEPPED, *_OPAQUE, ProbabilityOperator, ExternalCall, EigMax, EigMin, Pinv, Rank)


def ambient() -> Evaluator:
    """A walker for formulas without symbols, at the present precision."""
    return Evaluator(MultiprecisionSystem((ctx.prec - 14) * 3 // 10), {})


class Integrand:
    """`expr` as a function of x. The walker gives the values of all other symbols."""

    def __init__(self, expr: Expr, x: Expr, evaluator: Evaluator | None = None) -> None:
        parts: tuple[Expr, ...] = expr.args if isinstance(expr, GuardedValue) else (expr,)
        self.expr, self.guards = parts[0], parts[1:]
        self.x, self.evaluator = x, evaluator or ambient()

    def shifted(self, origin: Any = 0, direction: int = 1) -> Function:
        """u ↦ expr(origin + direction × u). Polynomials are shifted exactly, so u may be however small."""
        function, *guards = (self._compiled(each, origin, direction) for each in (self.expr, *self.guards))
        # A guard raises where it is not real.
        return (lambda u: [each(u) for each in (*guards, function)][-1]) if guards else function

    def _compiled(self, expr: Basic, origin: Any, direction: int) -> Function:
        if self.x not in get_symbols(expr):
            value = self.evaluator(expr)
            constant = value if isinstance(value, bool) else arb(value)
            return lambda u: constant
        if expr == self.x and origin == 0 and direction == 1:
            return lambda u: u
        if (expr.is_Add or expr.is_Symbol) and (parts := self._ratio(expr)) and not parts[1].degree():
            kind = arb_poly if isinstance(origin, arb) else fmpq_poly
            return arb_poly(kind(parts[0] / parts[1][0])(kind([origin, direction])))
        if isinstance(expr, sympy.log) and expr.args[0].is_Add and (parts := self._ratio(expr.args[0] - 1)):
            # The logarithm of nearly 1 keeps its digits only in this form.
            top, bottom = (self._compiled(written(part, self.x), origin, direction) for part in parts)
            whole = self._compiled(expr.args[0], origin, direction)
            return lambda u: y.log1p() if abs(y := top(u) / bottom(u)) < 0.5 else _positive(whole(u)).log()
        if isinstance(expr, sympy.hyper) and not expr.ap and len(expr.bq) == 1:
            order, argument = (self._compiled(a, origin, direction) for a in (expr.bq[0], expr.argument))
            return lambda u: _bessel_series(order(u), argument(u))
        if not (expr.is_Add or expr.is_Mul or expr.is_Pow or type(expr) in _BALL_FUNCTIONS):
            return self._other(expr, origin, direction)
        # Steps come first, since a factor need not have a value where its step is 0.
        ordered = sorted(expr.args, key=lambda a: not (expr.is_Mul and isinstance(a, sympy.Heaviside)))
        args = [self._compiled(arg, origin, direction) for arg in ordered]
        if expr.is_Add:
            return lambda u: reduce(operator.add, [arg(u) for arg in args])
        if expr.is_Mul:
            return lambda u: _product(args, u)
        if expr.is_Pow:
            return _power(
                args[0], args[1], None if self.x in get_symbols(expr.exp) else self.evaluator(expr.exp)
            )
        function = _BALL_FUNCTIONS[type(expr)]
        return lambda u: function(*[arg(u) for arg in args])

    def _other(self, expr: Basic, origin: Any, direction: int) -> Function:
        if isinstance(expr, Relational):
            gap, holds = self._compiled(expr.lhs - expr.rhs, origin, direction), RELATIONS[expr.rel_op]
            return lambda u: holds(gap(u).mid(), 0)
        if isinstance(expr, sympy.Piecewise):
            pieces = [[self._compiled(part, origin, direction) for part in piece] for piece in expr.args]
            return lambda u: next((value(u) for value, holds in pieces if holds(u)), arb.nan())

        def walked(u: arb) -> arb:
            # The walker's functions round, and do not return from enormous arguments.
            at = origin + direction * arb(u)
            bits = min(ctx.prec, (at - origin).rel_accuracy_bits()) - 8
            if bits < 0 or not 2.0**-1000 < u < 2.0**1000:
                return arb.nan()
            return arb(self.evaluator.bind_values({self.x: at.mid()})(expr)).mid() * arb(1, arb(2) ** -bits)

        return walked

    def _ratio(self, expr: Basic) -> Any:
        return ratio(expr, self.x, self.evaluator)

    # ---------------------------------------------------------------- where it is not smooth

    def kinks(self) -> list[Any]:
        """Every real x at which it may jump, bend or blow up, and perhaps some more."""
        found = []
        for part in walk_tree(self.expr, *self.guards, stop=Node):
            if self.x in get_symbols(part):
                found += [root for critical in self._critical(part) for root in self._zeros(critical)]
        return found

    def _critical(self, part: Basic) -> list[Expr]:
        """The expressions whose zeros matter to this one operation."""
        # A pole inside a matrix expression is not located, but then no quadrature converges.
        if isinstance(part, _STEPPED + _OPAQUE) or isinstance(part, Node) and find_nodes(_ROUGH, part):
            raise UnsupportedError("is not known to be smooth", part)
        if isinstance(part, Relational | sympy.Max | sympy.Min):
            return [a - b for a, b in combinations(part.args, 2)]
        if part.is_Pow:
            return [] if part.exp.is_Integer and part.exp > 0 else [part.base]
        if isinstance(part, sympy.hyper):
            return [part.argument - 1] if len(part.ap) > len(part.bq) else []
        if not isinstance(part, sympy.Function):
            return []
        if type(part) not in _SINGULAR_AT:
            raise UnsupportedError("is not known to be smooth", part)
        return [arg - value for value in _SINGULAR_AT[type(part)] for arg in part.args]

    def _zeros(self, expr: Expr, depth: int = 0) -> list[Any]:
        if self.x not in get_symbols(expr) or isinstance(
            expr, sympy.exp | sympy.gamma | sympy.factorial | sympy.cosh
        ):
            return []
        if parts := self._ratio(expr):
            return _roots(parts[0])
        if expr.is_positive or expr.is_negative or isinstance(expr, Node):
            return []
        if depth > 8:
            raise UnsupportedError("has zeros that could not be located", expr)
        return [root for simpler in self._simpler(expr) for root in self._zeros(simpler, depth + 1)]

    def _simpler(self, expr: Expr) -> list[Expr]:
        """Expressions among whose zeros are those of `expr`."""
        if expr.is_Mul or expr.is_Pow:
            return list(expr.args) if expr.is_Mul else [expr.base]
        inner = [part for part in walk_tree(expr, stop=Node) if self.x in get_symbols(part)]
        if branch := next((part for part in inner if isinstance(part, _BRANCHING)), None):
            return [expr.xreplace({branch: value}) for value in _branches(branch)]
        constant, rest = expr.as_independent(self.x, as_Add=True)
        factor, core = rest.as_independent(self.x, as_Add=False)
        level = self.evaluator(-constant / factor)
        if isinstance(core, sympy.log):
            return [core.args[0] - rational(arb(level).exp())]
        if isinstance(core, sympy.exp):
            return [core.args[0] - rational(arb(level).log())] if level > 0 else []
        if core.is_Pow and self.x not in get_symbols(core.exp):
            root = rational(abs(arb(level)) ** (1 / self.evaluator(core.exp))) if level != 0 else 0
            return [core.base - root, core.base + root]
        if root := next((p for p in inner if p.is_Pow and p.exp.is_Rational and p.exp.q == 2), None):
            odd = [p for p in inner if p.is_Pow and p.base == root.base and (p.exp - root.exp).is_Integer]
            return [sympy.expand_mul(expr * expr.xreplace({p: -p for p in odd}))]
        raise UnsupportedError("has zeros that could not be located", expr)

    def peaks(self) -> Iterator[tuple[Any, arb]]:
        """The places where a term peaks, with their widths, as far as its rational log derivative shows."""
        inner = (part for part in walk_tree(self.expr, stop=Node) if part.is_Add)
        for term in dict.fromkeys((self.expr, *(term for part in inner for term in part.args))):
            top, bottom = fmpq_poly([]), fmpq_poly([1])
            for base, exponent in (factor.as_base_exp() for factor in sympy.Mul.make_args(term)):
                varies = self.x in get_symbols(exponent)
                parts = self._ratio(exponent if varies else base)
                if parts and parts[0] and not (varies and self.x in get_symbols(base)):
                    a, b = parts
                    times = fraction(self.evaluator(sympy.log(abs(base)) if varies else exponent))
                    up, down = (a.derivative() * b - a * b.derivative()) * times, b * (b if varies else a)
                    top, bottom = top * down + up * bottom, bottom * down
            common = top.gcd(bottom)
            top, bottom = top // common, bottom // common
            for root in _roots(top):
                bend = arb_poly(top.derivative())(root) / arb_poly(bottom)(root)
                if bend < 0:
                    yield fraction(root), (-bend).rsqrt()
        for part in walk_tree(self.expr, stop=Node):
            if isinstance(part, sympy.hyper) and (parts := self._ratio(part.argument)):
                # The peak of a noncentral chi-square, whose centrality is 4 times this slope.
                mean = 4 * parts[0][1] / parts[1][0] + 2 * fraction(self.evaluator(part.bq[0]))
                yield mean, 2 * abs(arb(mean)).sqrt()
            elif isinstance(part, _LEVELLING) and not find_nodes(Node, part):
                yield from ((place, arb(0)) for place in self._steep(part.args[0]))

    def _steep(self, argument: Expr) -> Iterator[fmpq]:
        """The zeros and turning points from which an argument runs away within a short step."""
        for expr in (argument, sympy.factor_terms(argument.diff(self.x))):
            with suppress(EvaluationError):
                for place in map(fraction, self._zeros(expr)):
                    values = self._compiled(argument, place, 1)
                    if not abs(values(arb(1 + abs(place)) / 20) - values(arb(0))) < 1:
                        yield place

    # ---------------------------------------------------------------- where it is beyond all numbers

    def log_size(self, origin: Any, direction: int, u: arb) -> arb:
        """Roughly log |expr(origin + direction × u)|, also where an exponential has no value as a ball."""

        def value(expr: Basic) -> Any:
            return self._compiled(expr, origin, direction)(u)

        def size(expr: Basic) -> arb:
            match expr:
                case sympy.Mul():
                    return sum(map(size, expr.args), arb(0))
                case sympy.Add() if expr.has(sympy.exp, sympy.cosh, sympy.sinh):
                    return reduce(arb.max, map(size, expr.args))
                case sympy.Pow():
                    return value(expr.exp) * size(expr.base)
                case sympy.exp():
                    return value(expr.args[0])
                case sympy.cosh() | sympy.sinh() if abs(value(expr.args[0])) > 1:
                    return abs(value(expr.args[0]))
                case sympy.gamma() | sympy.factorial() if value(expr.args[0]) > 1:
                    return value(expr.args[0]).lgamma()
                case sympy.Piecewise():
                    return next((size(piece) for piece, holds in expr.args if value(holds)), arb.nan())
            return abs(value(expr)).log()

        # A factor need not have a value where its step is 0.
        with suppress(EvaluationError):
            return size(self.expr)
        return arb.nan()


def _branches(part: Basic) -> list[Any]:
    if isinstance(part, sympy.Abs):
        return [part.args[0], -part.args[0]]
    if isinstance(part, sympy.Piecewise):
        return [value for value, _ in part.args]
    return list(part.args) if isinstance(part, sympy.Max | sympy.Min) else [*map(sympy.S, (-1, 0, 1))]


def _roots(polynomial: fmpq_poly) -> list[Any]:
    """The real roots: exact if they are rational, and as balls otherwise."""
    found = []
    for factor, _ in irreducibles(polynomial) if polynomial else []:
        linear = factor.degree() == 1
        found += [-factor[0]] if linear else [z.real for z, _ in factor.complex_roots() if z.imag == 0]
    return found


def _product(factors: list[Function], u: Any) -> arb:
    result = factors[0](u)
    for factor in factors[1:]:
        if result.is_zero():
            break
        result *= factor(u)
    return result


def _power(base: Function, exponent: Function, fixed: Any) -> Function:
    if isinstance(fixed, fmpq) and fixed.q == 1:
        whole = int(fixed.p)
        return lambda u: base(u) ** whole
    if fixed is None:
        return lambda u: (base(u) if exponent(u).is_integer() else _positive(base(u))) ** exponent(u)
    rounded = arb(fixed)
    return lambda u: _positive(base(u)) ** rounded


def _bessel_series(order: arb, argument: arb) -> arb:
    # It is by far the dearest function here, and being positive it needs no digits to spare.
    with ctx.workprec(ctx.prec * 2 // 3):
        return argument.hypgeom_0f1(order)


def _positive(value: arb) -> arb:
    if value < 0:
        raise UndefinedValueError("does not exist: it takes a root or a logarithm of what may be negative")
    return value
