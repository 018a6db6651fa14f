"""Every function on the allow-list has SymPy's values, in balls and in doubles."""

import random
from contextlib import suppress

import numpy as np
import pytest
import sympy
from flint import arb, fmpq
from sympy import Rational

import lemmata as lm
from lemmata.evaluation.errors import (
    InsufficientPrecisionError,
    SingularityError,
    UndefinedValueError,
    UnsupportedError,
)
from lemmata.evaluation.number_systems.batched import BatchedSystem
from lemmata.evaluation.number_systems.intervals import IntervalSystem
from lemmata.evaluation.special_functions import BALL_FUNCTIONS, INTEGER_FUNCTIONS

STEP_FUNCTIONS = [sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod, sympy.sign, sympy.KroneckerDelta]
ARGUMENT_COUNTS = {sympy.Mod: [2], sympy.KroneckerDelta: [2], sympy.log: [1], sympy.harmonic: [1, 2]}
#: The index of an argument at which SymPy evaluates integers only.
INTEGER_ARGUMENT = {
    **dict.fromkeys([sympy.multigamma, sympy.LambertW], 1),
    **dict.fromkeys([sympy.chebyshevt, sympy.chebyshevu, sympy.hermite, sympy.hermite_prob], 0),
    **dict.fromkeys([sympy.assoc_laguerre, sympy.gegenbauer, sympy.jacobi], 0),
}
VALUES = [Rational(k, 7) for k in (-17, -9, -3, 2, 3, 5, 6, 11, 23, 14, 21)]


def generate_arguments(function):
    rng = random.Random(function.__name__)
    for count in ARGUMENT_COUNTS.get(function) or sorted(function.nargs):
        for _ in range(8 * count):
            arguments = [rng.choice(VALUES) for _ in range(count)]
            if INTEGER_ARGUMENT.get(function, count) < count:
                arguments[INTEGER_ARGUMENT[function]] = sympy.S(-1 if function is sympy.LambertW else 3)
            yield arguments


def compute_reference(function, arguments):
    """None where SymPy has no number."""
    try:
        value = function(*arguments)
        value = (value.rewrite(sympy.erfinv) if function is sympy.erfcinv else value).evalf(40)
    except (ValueError, ZeroDivisionError, TypeError):
        return None
    return value if value.is_finite and all(part.is_Number for part in value.as_real_imag()) else None


def enclose(function, arguments):
    numbers = IntervalSystem(200)
    with numbers.activate_precision():
        return arb(
            numbers.apply_function(function, [fmpq(int(x.p), int(x.q)) for x in map(sympy.S, arguments)])
        )


@pytest.mark.parametrize("function", [*BALL_FUNCTIONS, *STEP_FUNCTIONS], ids=lambda f: f.__name__)
def test_function_agrees_with_sympy(function):
    compared_count = uncomputed_count = 0
    for arguments in generate_arguments(function):
        if (expected := compute_reference(function, arguments)) is None:
            continue
        try:
            with suppress(UndefinedValueError):
                enclose(function, arguments)
        except InsufficientPrecisionError:
            uncomputed_count += 1
            continue
        compared_count += 1
        doubles = BatchedSystem()
        with doubles.activate_precision():
            double = doubles.apply_function(function, [np.array([float(x)] * 2) for x in arguments])[0]
        if abs(sympy.im(expected)) > 1e-35:
            with pytest.raises(UndefinedValueError):
                enclose(function, arguments)
            assert not np.isfinite(double), arguments
        else:
            actual = sympy.Float(enclose(function, arguments).mid().str(45, radius=False), 45)
            assert abs(actual - sympy.re(expected)) <= 1e-35 * (1 + abs(expected)), arguments
            assert double == pytest.approx(float(sympy.re(expected)), rel=1e-9, abs=1e-12), arguments
    assert compared_count >= max(2, 4 * uncomputed_count)


@pytest.mark.parametrize("function", sorted(INTEGER_FUNCTIONS - {sympy.LeviCivita}, key=str), ids=str)
def test_integer_function_is_exact(function):
    arguments = [8, 3][: min(function.nargs)]
    assert enclose(function, arguments).overlaps(arb(str(function(*arguments))))


@pytest.mark.parametrize(("function", "argument"), [(sympy.gamma, -2), (sympy.log, 0), (sympy.atanh, 1)])
def test_pole_is_singular(function, argument):
    with pytest.raises(SingularityError):
        enclose(function, [argument])


def test_unlisted_function_is_unsupported():
    with pytest.raises(UnsupportedError, match="euler"):
        enclose(sympy.euler, [Rational(1, 2)])
    x = lm.scalar("x")
    assert lm.check(lm.equal(sympy.mathieuc(1, 1, x), sympy.mathieuc(1, 1, -x) + x)).status == "undecided"
