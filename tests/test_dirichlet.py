"""The Dirichlet-process classifier on arrays."""

import numpy as np
import pytest

import lemmata as lm
from lemmata.models import dirichlet as model


def data(length, cases):
    rng = np.random.default_rng(0)
    return {
        "Z": rng.integers(0, 2, (cases, length)),
        "W": rng.integers(0, 2, (cases + 1, length)),
        "a": rng.uniform(0.2, 0.8, length),
        "b": rng.uniform(0.2, 0.8, length),
        "A": 2,
        "B": 0.5,
        "pi_1": 0.25,
    }


def by_the_urn(x, cases, chances, mass):
    base = np.log(mass) + np.log(np.where(x, chances, 1 - chances)).sum()
    repeats = (cases == x).all(axis=1).sum()
    return (np.logaddexp(base, np.log(repeats)) if repeats else base) - np.log(mass + len(cases))


@pytest.mark.parametrize(("length", "cases"), [(3, 20), (100_000, 100)])
def test_the_odds_are_those_of_polyas_urn(length, cases):
    values = data(length, cases)
    for x in values["Z"][3], 1 - values["Z"][0]:
        first, second = (
            by_the_urn(x, values["Z"], values["a"], 2),
            by_the_urn(x, values["W"], values["b"], 0.5),
        )
        assert lm.evaluate(model.log_odds, {**values, "x": x}) == pytest.approx(
            np.log(1 / 3) + first - second
        )


def test_data_that_are_not_binary_or_do_not_fit_are_refused():
    values = data(30, 5)
    for x in 2 * values["Z"][0] - 1, np.full(30, 0.5), values["Z"][0, 1:]:
        with pytest.raises(lm.StatementError):
            lm.evaluate(model.log_odds, {**values, "x": x})
