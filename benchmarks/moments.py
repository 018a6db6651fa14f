"""E(R) of Fang (1995), (5.25), to 50 digits: lemmata against nested mpmath.quad. Times are processor seconds.

lemmata starts from R as it is defined, with a general Q. mpmath is handed the integral that this comes to,
E(1/χ²) × E tr (UU')^-1 over the two eigenvalues of UU', with its range split so that the integrand is smooth.
"""

import time

import mpmath
from flint import fmpq, fmpq_mat

import lemmata as lm
from lemmata.evaluation.evaluator import Evaluator
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, to_mpf
from lemmata.language.matrices import as_matrix
from lemmata.models import regression as model
from lemmata.moments import integrator

DIGITS = 54


def closed_form(n, p, delta):
    return mpmath.mpf(n * (delta + n - 1)) / ((p - n - 1) * (delta + p - 2))


def nested_quad(n, p, delta):
    assert n == 2
    half, infinity = mpmath.mpf(1) / 2, mpmath.inf

    def weight(x):
        return x ** ((p - n - 1) * half) * (1 + x) ** (-(p + delta + n - 1) * half)

    def integral(f):
        def inner(x):
            return weight(x) * mpmath.quad(lambda y: f(x, y) * (x - y) * weight(y), [0, min(x, 1), x])

        return mpmath.quad(inner, [0, 1, infinity])

    def chi_square(power):
        return mpmath.quad(
            lambda x: x ** ((delta + p) * half - 1 + power) * mpmath.exp(-x / 2), [0, p, infinity]
        )

    return integral(lambda x, y: 1 / x + 1 / y) / integral(lambda x, y: 1) * chi_square(-1) / chi_square(0)


def ours(exactly):
    def mean(n, p, delta):
        point = {
            model.n: fmpq(n),
            model.p: fmpq(p),
            model.delta: fmpq(delta),
            model.Lambda: fmpq(1),
            model.Q_pp: fmpq_mat([[min(i, j) + 1 for j in range(p)] for i in range(p)]),
            model.Q_p0: fmpq_mat([[i - 2] for i in range(p)]),
        }
        walker = Evaluator(MultiprecisionSystem(DIGITS), point, integrator(exactly=exactly))
        return to_mpf(walker(as_matrix(lm.E(model.hierarchy.R)))[0, 0])

    return mean


def measured(method, *at):
    start = time.process_time()
    with mpmath.workdps(DIGITS):
        value = method(*at)
    seconds = time.process_time() - start
    with mpmath.workdps(2 * DIGITS):
        return seconds, int(-mpmath.log10(abs(value / closed_form(*at) - 1) + 10**-DIGITS))


def main():
    ours(exactly=False)(2, 5, 7)  # Fills the table of sine integrals, as the first claim of a run does.
    print("| n, p, δ | method | seconds | digits | times faster |\n|---|---|---|---|---|")
    for at in ((2, 7, 4), (8, 12, 3)):
        peer, peers = None, {"nested `mpmath.quad`": nested_quad} if at[0] == 2 else {}
        methods = {"quadrature": ours(exactly=False), "integration by parts": ours(exactly=True)}
        for name, method in (peers | methods).items():
            seconds, digits = measured(method, *at)
            peer = seconds if method is nested_quad else peer
            ratio = f"{peer / seconds:.0f}" if peer else ""
            print(f"| {str(at)[1:-1]} | {name} | {seconds:.2f} | {digits} | {ratio} |")


if __name__ == "__main__":
    main()
