"""A user's data for some expressions: arrays, diagonals and formulas, checked against the declarations."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from numbers import Rational
from typing import Any, TypeAlias

import mpmath
import numpy as np
import sympy
from flint import fmpq, fmpq_mat
from scipy import sparse
from sympy import Basic, Tuple
from sympy.core.symbol import Str

from lemmata.api import input_validation
from lemmata.api.input_validation import InputValue
from lemmata.evaluation.evaluator import Evaluator, Integrator, Point
from lemmata.evaluation.number_systems.batched_linalg import Array
from lemmata.evaluation.number_systems.low_rank.matrix import LowRank, NotLowRankError, require_diagonal
from lemmata.evaluation.number_systems.low_rank.system import (
    MAX_STORED_ENTRIES,
    LowRankSystem,
    create_float_evaluator,
    to_float,
)
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.evaluation.number_systems.protocol import NodeValue
from lemmata.language.errors import StatementError
from lemmata.language.matrices import (
    ONE_BY_ONE,
    Matrix,
    MatrixSymbol,
    NamedMatrix,
    Zeros,
    as_matrix,
    as_scalar,
    to_expression,
)
from lemmata.language.node import find_nodes, get_symbols, walk_tree
from lemmata.language.probability import Density, ProbabilityOperator, RandomVariable
from lemmata.language.scalars import Dim, Variable
from lemmata.language.substitution import as_symbol, drop_call_values, substitute

#: Values by symbol, by defined name, or by the name of either.
Inputs: TypeAlias = "Mapping[Any, InputValue]"
# Past this many entries a matrix is rounded, since its exact inverse would have thousands of digits.
_MAX_EXACT_ENTRIES = 400


class InputBinding:
    """`exprs` are the expressions with a plain matrix symbol for each name that is given a value.

    With `is_sampled`, a random symbol needs no value.
    """

    def __init__(self, exprs: Sequence[Matrix], values: Inputs | None, is_sampled: bool = False) -> None:
        if not isinstance(values, Mapping | None):
            raise StatementError(f"the values are a dict such as {{X: array}}, not {type(values).__name__}")
        exprs = [drop_call_values(expr) for expr in exprs]
        pairs = [(_parse_key(key), _convert_value(value)) for key, value in (values or {}).items()]
        # Keys are included so that an array gives its sizes to a formula that does not hold the array.
        roots = [*exprs, *(item for pair in pairs for item in pair if isinstance(item, Basic))]
        given = {symbol: _validate_value(symbol, x) for symbol, x in _match_symbols(pairs, roots).items()}
        placeholders = _build_placeholders(given, exprs)
        self.exprs = [substitute(expr, placeholders) for expr in exprs]
        given = {substitute(symbol, placeholders): value for symbol, value in given.items()}
        self._formulas = _sort_formulas(
            {s: _parse_formula(s, v, placeholders) for s, v in given.items() if _is_formula(s, v)}
        )
        self._inputs = {symbol: value for symbol, value in given.items() if symbol not in self._formulas}
        self._floats = {symbol: _read_floats(symbol, value) for symbol, value in self._inputs.items()}
        self._complete_point()
        required = set().union(*map(_find_required_symbols, self.exprs))
        input_validation.require_values(
            {symbol for symbol in required if not (is_sampled and isinstance(symbol, RandomVariable))},
            self._floats,
        )
        vectors = [v for s, v in self._inputs.items() if isinstance(s, Matrix) and s.cols == 1 != s.rows]
        #: Whether there are columns among the data, and all were given as 1-D arrays.
        self.has_flat_columns = {np.ndim(vector) for vector in vectors} == {1}

    def build_float_point(self) -> tuple[LowRankSystem, Point]:
        largest = max((x.size for x in self._floats.values() if isinstance(x, np.ndarray)), default=0)
        system = LowRankSystem(max(MAX_STORED_ENTRIES, 4 * largest))
        return system, {symbol: _convert_to_low_rank(system, x) for symbol, x in self._floats.items()}

    def build_precise_evaluator(
        self, system: MultiprecisionSystem, integrator: Integrator | None
    ) -> Evaluator:
        """An evaluator at the data as they were original: a float is its shortest decimal."""
        required = frozenset().union(*map(get_symbols, [*self.exprs, *self._formulas.values()]))
        point = {symbol: fmpq(value) for symbol, value in self._floats.items() if isinstance(symbol, Dim)}
        with system.activate_precision():
            for symbol, value in self._inputs.items():
                if symbol in required and not isinstance(symbol, Dim):
                    point[symbol] = _convert_to_exact(system, symbol, value, self._floats[symbol])
        for symbol, formula in self._formulas.items():
            if symbol in required:
                point[symbol] = Evaluator(system, point)(formula)
        return Evaluator(system, point, integrator)

    def _complete_point(self) -> None:
        """Adds the sizes and the formulas' values, and checks the point against the declarations."""
        point, pending = self._floats, dict(self._formulas)
        while pending:
            input_validation.infer_sizes(point)
            # A formula may wait for a size that a later one fixes.
            ready = (
                symbol
                for symbol, formula in pending.items()
                if _find_required_symbols(formula) <= point.keys()
            )
            symbol = next(ready, next(iter(pending)))
            input_validation.require_values(_find_required_symbols(pending[symbol]), point)
            value = create_float_evaluator(*self.build_float_point())(pending.pop(symbol))
            point[symbol] = value if isinstance(symbol, Matrix) else _read_floats(symbol, to_float(value))
        input_validation.infer_sizes(point)
        input_validation.require_fit(Tuple(*self.exprs, *point), point)


def _find_required_symbols(expr: Basic) -> set[Basic]:
    """The symbols without which the expression has no value."""
    return {s for s in get_symbols(expr) if not isinstance(s, RandomVariable)} | _find_observed_symbols(expr)


def _find_observed_symbols(expr: Basic) -> set[Basic]:
    """The random symbols that stand outside all averages, or that an average is taken at."""
    observed: set[Basic] = set()
    for node in walk_tree(expr, stop=(ProbabilityOperator, RandomVariable)):
        if isinstance(node, RandomVariable):
            observed.add(node)
        elif isinstance(node, ProbabilityOperator):
            observed |= _find_observed_symbols(node.on) | (
                _find_observed_symbols(node.operand) if isinstance(node, Density) else set()
            )
    return observed


def _parse_key(key: str | Basic) -> str | Basic:
    if isinstance(key, str):
        return key
    named = as_matrix(key)
    return named if isinstance(named, NamedMatrix) else as_symbol(key)


def _convert_value(value: InputValue) -> InputValue:
    """A formula of the language, or something that NumPy reads."""
    if np.ma.isMaskedArray(value):
        return np.ma.filled(value.astype(float), np.nan)
    if isinstance(value, mpmath.matrix):
        return value.tolist()
    if isinstance(value, sympy.Float):
        return mpmath.mp.make_mpf(value._mpf_)
    return to_expression(value) if isinstance(value, Basic | sympy.MatrixBase) else value


def _validate_value(symbol: Basic, value: InputValue) -> InputValue:
    """Refuses a constant that is not real, and unpacks a sparse matrix."""
    if isinstance(value, sympy.Expr) and value.is_number and not value.is_real:
        raise StatementError(f"the value of {symbol.name} is not finite and real: it is {value}")
    if not sparse.issparse(value):
        return value
    if isinstance(symbol, Matrix) and symbol.rows == symbol.cols:
        with suppress(NotLowRankError):
            return require_diagonal(LowRank(value.tocsr()))
    if math.prod(value.shape) > 4 * MAX_STORED_ENTRIES:
        raise StatementError(
            f"the value of {symbol.name} is sparse but not diagonal, and too large to be dense"
        )
    return value.toarray()


def _match_symbols(
    pairs: Sequence[tuple[str | Basic, InputValue]], roots: Sequence[Basic]
) -> dict[Basic, InputValue]:
    known: list[Basic] = find_nodes((NamedMatrix, Variable), *roots)
    given: dict[Basic, InputValue] = {}
    for key, value in pairs:
        names = (key, "\\" + key) if isinstance(key, str) else (key.name,)
        name = next((name for name in names if any(symbol.name == name for symbol in known)), None)
        for symbol in (symbol for symbol in known if symbol.name == name):
            if symbol in given:
                raise StatementError(f"{name} is given two values")
            given[symbol] = value
    return given


def _build_placeholders(given: Mapping[Basic, InputValue], exprs: Sequence[Basic]) -> dict[Basic, Basic]:
    """A matrix symbol to stand for each defined name, random symbol and diagonal that has a value."""
    averaged = find_nodes(RandomVariable, *find_nodes(ProbabilityOperator, *exprs))
    for symbol in averaged:
        if symbol in given and not any(symbol in _find_observed_symbols(expr) for expr in exprs):
            raise StatementError(f"{symbol.name} is averaged over, so it takes a value only if on= holds it")
    placeholders: dict[Basic, Basic] = {}
    for symbol, value in given.items():
        if isinstance(symbol, Matrix) and symbol not in averaged:
            properties = set(symbol.properties) if isinstance(symbol, MatrixSymbol) else set()
            if symbol.rows == symbol.cols != 1 and _is_vector(value):
                properties.add("diagonal")
            placeholders[symbol] = MatrixSymbol(
                Str(symbol.name), *symbol.shape, Tuple(*map(Str, sorted(properties)))
            )
    return placeholders


def _is_vector(value: InputValue) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and not isinstance(value[0], list | tuple | np.ndarray)
    return getattr(value, "ndim", None) == 1


def _is_formula(symbol: Basic, value: InputValue) -> bool:
    is_zero = isinstance(symbol, Matrix) and isinstance(value, int | float) and value == 0
    return is_zero or isinstance(value, Basic)


def _parse_formula(symbol: Basic, value: InputValue, placeholders: Mapping[Basic, Basic]) -> Basic:
    if not isinstance(symbol, Matrix):
        return substitute(as_scalar(value, symbol.name), placeholders)
    return Zeros(*symbol.shape) if value == 0 else substitute(as_matrix(value), placeholders)


def _sort_formulas(formulas: Mapping[Basic, Basic]) -> dict[Basic, Basic]:
    """Each after those that it uses."""
    uses = {
        symbol: [s for s in formulas if s in set(walk_tree(formula))] for symbol, formula in formulas.items()
    }
    try:
        return {symbol: formulas[symbol] for symbol in TopologicalSorter(uses).static_order()}
    except CycleError as error:
        raise StatementError(f"the value of {error.args[1][0].name} depends on itself") from None


def _read_floats(symbol: Basic, value: InputValue) -> NodeValue:
    try:
        read = input_validation.read_value(symbol, value)
    except OverflowError:
        raise StatementError(f"the value of {symbol.name} is too large for a float") from None
    # Past 2^53, a float would change a whole number.
    return value if isinstance(value, int) and not isinstance(symbol, Matrix) and value > 2**53 else read


def _convert_to_low_rank(number_system: LowRankSystem, value: InputValue) -> NodeValue:
    if isinstance(value, int | float):
        return _to_fraction(value)
    return number_system.diag(value[:, None]) if isinstance(value, np.ndarray) and value.ndim == 1 else value


def _convert_to_exact(
    number_system: MultiprecisionSystem, symbol: Basic, original: InputValue, floats: Array
) -> NodeValue:
    entries = [_to_fraction(entry) for entry in np.asarray(original, dtype=object).flat]
    if not isinstance(symbol, Matrix):
        return entries[0]
    value = fmpq_mat(len(floats), len(entries) // len(floats), entries)
    value = number_system.diag(value) if floats.ndim == 1 else value
    if symbol.shape != ONE_BY_ONE and any(
        "symmetric" in p or "definite" in p for p in _get_properties(symbol)
    ):
        # The check of symmetry allowed for rounding, and exact arithmetic does not.
        value = (value + value.transpose()) / 2
    return number_system.to_ball(value) if len(entries) > _MAX_EXACT_ENTRIES else value


def _get_properties(symbol: Basic) -> frozenset[str]:
    return symbol.properties if isinstance(symbol, MatrixSymbol) else frozenset()


def _to_fraction(number: InputValue) -> fmpq:
    if isinstance(number, mpmath.mpf):
        sign, mantissa, exponent, _ = number._mpf_
        return (-1) ** sign * int(mantissa) * fmpq(2) ** exponent
    if isinstance(number, sympy.Expr) and not number.is_Rational:
        number = number.evalf(mpmath.mp.dps)
    if isinstance(number, Rational | np.bool_):
        ratio = Fraction(int(number)) if isinstance(number, np.bool_) else number
        return fmpq(int(ratio.numerator), int(ratio.denominator))
    return fmpq(*Fraction(str(number)).as_integer_ratio())
