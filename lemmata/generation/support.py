"""Exact values of random symbols, from the rules of their distributions."""

from __future__ import annotations

import random
from collections.abc import Iterable

from flint import fmpq_mat

from lemmata.distributions.backend import get_backend
from lemmata.evaluation.evaluator import Evaluator, Point
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.generation.matrix_generator import Maker
from lemmata.language.probability import RandomVariable

_GENERIC_SPAN = 10**6


def generate_support_value(
    variable: RandomVariable, evaluator: Evaluator, rng: random.Random, span: int
) -> fmpq_mat:
    """`evaluator` gives the parameters of the distribution."""
    generator = Maker(rng, *evaluator.get_shape(variable), span)
    return get_backend(variable.distribution).generate_support_value(evaluator, generator)


def perturb_value(variable: RandomVariable, evaluator: Evaluator, rng: random.Random) -> fmpq_mat:
    """A generic value in the support, close to the variable's value at the evaluator's point if possible."""
    step = Maker(rng, *evaluator.get_shape(variable), _GENERIC_SPAN).generate_generic() / _GENERIC_SPAN**2
    fresh = generate_support_value(variable, evaluator, rng, _GENERIC_SPAN)
    return get_backend(variable.distribution).perturb_support_value(
        evaluator, evaluator(variable), step, fresh
    )


def has_full_support(variables: Iterable[RandomVariable], point: Point) -> bool:
    """Whether each variable can also take any positive multiple of its value."""
    evaluator = Evaluator(MultiprecisionSystem(), point)
    return all(get_backend(x.distribution).is_scalable(evaluator, point[x]) for x in variables)
