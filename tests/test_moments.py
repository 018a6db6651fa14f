"""Known moments from outside the sources, each with a wrong twin; and means that do not exist."""

import pytest
import sympy
from flint import arb_mat
from sympy import Abs, Max, Piecewise, Rational, S, exp, gamma, log, pi, sqrt

import lemmata as lm
from lemmata import E, P, Var, det, eye, trace
from lemmata.checkers import moments
from lemmata.evaluation.comparison import compare_sides
from lemmata.evaluation.errors import UnsupportedError
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem
from lemmata.generation import generate
from lemmata.language.claims import Goal
from lemmata.models import regression
from lemmata.moments import integrator
from lemmata.moments.polynomial import Algebra
from lemmata.moments.standard_matrices import Sources, Split

n, p = lm.dims("n p")
nu, kappa, delta, c = (lm.scalar(name, above=0) for name in (r"\nu", r"\kappa", r"\delta", "c"))
V, G = lm.matrix("V", n, n, "positive definite"), lm.matrix("G", p, p, "positive definite")
A, B, a = lm.matrix("A", n, n), lm.matrix("B", n, n, "symmetric"), lm.matrix("a", n, 1)
K = lm.matrix("K", n, n, "positive semidefinite")
i, I, k, precision = sympy.Symbol("i", integer=True), eye(n), nu - n, V**-1


def normal(name, mean, rowcov, colcov=1):
    return lm.random(name, lm.Normal(mean=mean, rowcov=rowcov, colcov=colcov))


W, W2 = lm.random("W", lm.Wishart(nu=nu, scale=V)), lm.random("W_2", lm.Wishart(nu=kappa, scale=V))
Phi = lm.random(r"\Phi", lm.InverseWishart(delta=delta, scale=V))
F = lm.random("F", lm.MatrixF(nu=nu, delta=delta, scale=V))
Beta = lm.random(r"\Beta", lm.MatrixBeta(nu1=nu, nu2=kappa, scale=I))
T = lm.random("T", lm.MatrixT(delta=delta, rowscale=V, colscale=G))
U = lm.random("U", lm.MatrixT(delta=delta, rowscale=I, colscale=eye(p)))
t, chi = (
    lm.random("t", lm.MatrixT(delta=delta, rowscale=1, colscale=1)),
    lm.random(r"\chi", lm.Wishart(nu=nu, scale=1)),
)
x, y, z, X = normal("x", 0, V), normal("y", a, I), normal("z", 0, 1), normal("X", 0, eye(p), Phi)
schur = W[0, 0] - W[0, 1:] * W[1:, 1:] ** -1 * W[1:, 0]
stein = (1 - (n - 2) / (y.T * y)) * y - a
rho = V[0, 1] / sqrt(V[0, 0] * V[1, 1])
m = nu + kappa


def over_rows(kind, term):
    return kind(term, (i, 0, n - 1))


# Each is a moment, its value, a value that one might write instead, and the hypotheses.
KNOWN = {
    "W A W": (
        E(W * A * W),
        nu**2 * V * A * V + nu * V * A.T * V + nu * trace(A * V) * V,
        nu * (nu + 1) * V * A * V + nu * trace(A * V) * V,
        [],
    ),
    "inverse Wishart": (E(W**-1), precision / (k - 1), precision / (nu - 2), [k > 1]),
    "W^-2": (
        E(W**-2),
        ((k - 1) * precision**2 + trace(precision) * precision) / (k * (k - 1) * (k - 3)),
        precision**2 / ((k - 1) * (k - 3)),
        [k > 3],
    ),
    "variance of a trace": (Var(trace(W)), 2 * nu * trace(V * V), 2 * nu * trace(V) ** 2, []),
    "variance of an entry": (
        Var(Phi[0, 1]),
        (delta * V[0, 1] ** 2 + (delta - 2) * V[0, 0] * V[1, 1])
        / ((delta - 1) * (delta - 2) ** 2 * (delta - 4)),
        (V[0, 1] ** 2 + V[0, 0] * V[1, 1]) / ((delta - 2) ** 2 * (delta - 4)),
        [delta > 4],
    ),
    "determinant": (E(det(W)), det(V) * over_rows(sympy.Product, nu - i), det(V) * nu**n, [k > -1]),
    "power of a determinant": (
        E(det(W) ** c),
        det(2 * V) ** c * over_rows(sympy.Product, gamma((nu - i) / 2 + c) / gamma((nu - i) / 2)),
        det(2 * V) ** c * (gamma(nu / 2 + c) / gamma(nu / 2)) ** n,
        [k > 0],
    ),
    "log determinant": (
        E(log(det(W))),
        log(det(2 * V)) + over_rows(sympy.Sum, sympy.digamma((nu - i) / 2)),
        log(det(V)) + over_rows(sympy.Sum, sympy.digamma((nu - i) / 2)),
        [k > 0],
    ),
    "Laplace transform": (
        E(exp(-c * trace(W))),
        det(I + 2 * c * V) ** (-nu / 2),
        det(I + c * V) ** -nu,
        [n < 4, k > 0],
    ),
    "Schur complement": (E(schur), (k + 1) / precision[0, 0], k / precision[0, 0], [k > -1]),
    "a'W^-1 a": (
        E(1 / (a.T * W**-1 * a)),
        (k + 1) / (a.T * precision * a),
        nu / (a.T * precision * a),
        [k > -1],
    ),
    "a share of two Wisharts": (
        E(W * (W + W2) ** -1),
        nu / m * I,
        nu / (m - n - 1) * I,
        [k > -1, kappa > n - 1],
    ),
    "a'F a": (
        E(1 / (a.T * F * a)),
        delta / (nu - 2) / (a.T * V * a),
        delta / (k - 1) / (a.T * V * a),
        [nu > 2],
    ),
    "square of a beta": (
        E(Beta**2),
        nu * (nu * (m + 1) + (n + 1) * kappa - 2) / (m * (m - 1) * (m + 2)) * I,
        nu * (nu + 2) / (m * (m + 2)) * I,
        [m > 1],
    ),
    "T'A T": (
        E(T.T * A * T),
        trace(A * V) * G / (delta - 2),
        trace(A * V) * G / (delta + n - 3),
        [delta > 2],
    ),
    "a random projector": (E(lm.pinv(U) * U), n / p * eye(p), n / (p + delta) * eye(p), [p >= n]),
    "fourth moment of a form": (
        E((x.T * B * x - trace(B * V)) ** 4),
        48 * trace((B * V) ** 4) + 12 * trace((B * V) ** 2) ** 2,
        60 * trace((B * V) ** 4),
        [],
    ),
    "Hotelling": (
        E(y.T * W**-1 * y),
        (trace(precision) + a.T * precision * a) / (k - 1),
        trace(precision) / (k - 1),
        [k > 1],
    ),
    "a hierarchy": (
        E((X.T * X) ** -1),
        (delta + n - 1) * precision / (p - n - 1),
        delta * precision / (p - n - 1),
        [p > n + 1],
    ),
    "total variance": (
        Var(trace(X.T * X)),
        E(Var(trace(X.T * X), on=Phi)) + Var(E(trace(X.T * X), on=Phi)),
        E(Var(trace(X.T * X), on=Phi)),
        [delta > 4],
    ),
    "a posterior mean": (
        E(Phi, on=X),
        (V + X.T * X) / (delta + p - 2),
        (V + X.T * X) / (delta + p),
        [delta + p > 2],
    ),
    "|t|^c": (
        E(Abs(t) ** c),
        gamma((c + 1) / 2) * gamma((delta - c) / 2) / (sqrt(pi) * gamma(delta / 2)),
        gamma((c + 1) / 2) * gamma((delta + c) / 2) / (sqrt(pi) * gamma(delta / 2)),
        [c < delta],
    ),
    "a normal tail": (
        P(a.T * x > c),
        sympy.erfc(c / sqrt(2 * a.T * V * a)) / 2,
        sympy.erfc(c / sqrt(a.T * V * a)) / 2,
        [],
    ),
    "an orthant": (P((x[0] > 0) & (x[1] > 0)), S.One / 4 + sympy.asin(rho) / (2 * pi), (1 + rho) / 4, []),
    "the larger of two": (E(Max(z, normal("w", 0, c))), sqrt((1 + c) / (2 * pi)), sqrt((1 + c) / pi), []),
    "Student's t": (
        P(z / sqrt(chi) > c),
        P(lm.random("t", lm.MatrixT(delta=nu, rowscale=1, colscale=1)) > c),
        P(z * sqrt(nu) > c * nu),
        [],
    ),
    "James and Stein": (
        E(stein.T * stein),
        n - (n - 2) ** 2 * E(1 / (y.T * y)),
        n - (n - 2) * E(1 / (y.T * y)),
        [n > 2],
    ),
    "entropy": (E(-log(lm.density(x))), log(det(2 * pi * sympy.E * V)) / 2, log(det(2 * pi * V)) / 2, []),
}


def verdict(left, right, given=(), facts=(), **pinned):
    return moments.check(Goal(lm.equal(left, right), tuple(given), tuple(facts), pinned=pinned, shrink=False))


def at_one_point(left, right, given, **options):
    link = lm.equal(left, right)
    point = generate(Goal(link, tuple(given)), 1)[0]
    return compare_sides(link, point, integrator(**options)).holds


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_moment_is_computed_and_its_twin_refuted(name):
    mean, right, wrong, given = KNOWN[name]
    assert verdict(mean, right, given).status == "computed"
    assert verdict(mean, wrong, given).status == "refuted"


@pytest.mark.parametrize(
    ("mean", "value", "given", "end"),
    [
        (E(U), lm.zeros(n, p), [delta >= 1], "goes to"),
        (E(t * z), 0, [], "infinity"),
        (E(W**-1)[0, 1] - E(W**-1)[1, 0], 0, [k > 0], "an eigenvalue of W goes to 0"),
        (E(Phi), V / (delta - 2), [delta >= 2], "the inverse of \\Phi goes to 0"),
        (E(trace(F)), nu * trace(V) / (delta - 2), [delta > 1, k > 0], "F goes to infinity"),
        (E(1 / (y.T * y)), E(1 / (y.T * y)), [n > 1], "goes to 0"),
        (E(1 / (z - c)), 0, [], "goes to"),
        (E(exp(c * chi)), (1 - 2 * c) ** (-nu / 2), [c <= S.Half], "goes to infinity"),
        (E(log(z)), 0, [], "negative"),
    ],
)
def test_a_mean_that_does_not_exist_refutes(mean, value, given, end):
    found = verdict(mean, value, given)
    assert found.status == "refuted"
    assert "does not exist" in found.reason and end in found.reason


@pytest.mark.parametrize(
    "integrand",
    [
        (z * I) ** S.Half * (z * I) ** S.Half,
        normal("q", 0, z + 100) ** 2,
        lm.random("Q", lm.Wishart(nu=3, scale=z)),
        Piecewise((sqrt(z), z > 0), (0, True)) + trace((sqrt(z) * I) ** 2),
        lm.pinv(Max(z, 0)) * Max(z, 0),
        lm.rank(Max(z + 6, 0) * V),
        (Max(z, 0) * V) ** -1 * Max(z, 0),
        exp(chi * log(chi) / 1000),
        exp(chi ** Rational(1001, 1000) / 4),
        exp(z**4 / 10**190),
        sympy.sec(z / 100),
        sympy.zeta(z + 100),
    ],
    ids=str,
)
def test_a_mean_that_fails_out_of_sight_is_not_computed(integrand):
    assert not verdict(E(integrand), E(2 * integrand) / 2)


def test_a_root_or_logarithm_need_be_real_only_where_it_is_taken():
    for function in (sqrt, log):
        half = Piecewise((function(z), z > 0), (0, True))
        assert verdict(2 * E(half), E(function(Abs(z)))).status == "computed"
    assert verdict(E(normal("q", 0, z**2 - z + 1) ** 2), 2).status == "computed"
    assert verdict(E(Max(z, 1) ** -2 * Max(z, 1) * I), E(1 / Max(z, 1)) * I).status == "computed"


def test_a_symbol_is_one_draw_inside_a_case_and_outside_it():
    inside = Piecewise((sqrt(z) * x[0], z > 0), (0, True))
    assert verdict(E(inside * x), E(sqrt(Max(z, 0))) * V[:, 0]).status == "computed"


def test_a_singular_scale():
    singular = lm.random("W", lm.Wishart(nu=nu, scale=K))
    for rank, value in enumerate(([[1, 1, 0], [1, 1, 0], [0, 0, 0]], [[1, 1, 0], [1, 1, 0], [0, 0, 2]]), 1):
        mean, at = E(lm.pinv(singular)), {"n": 3, "K": value}
        assert verdict(mean, lm.pinv(K) / (nu - rank - 1), [k > 1], **at).status == "computed"
        assert verdict(mean, lm.pinv(K) / (k - 1), [k > 1], **at).status == "refuted"
        assert verdict(E(lm.rank(singular)), rank, [k > 1], **at).status == "computed"


def test_a_mean_that_only_just_exists():
    just = {r"\delta": "2000001/1000000", "n": 3}
    assert verdict(E(Phi), V / (delta - 2), **just).status == "computed"


def test_divergent_terms_that_cancel_identically_do_no_harm():
    assert verdict(E(trace((A - A.T) * Phi)), 0).status == "computed"


def test_divergence_in_a_corner_is_found():
    # Only p = 1 with δ <= 1 fails, and the first hypothesis keeps the boundary points away from there.
    T1 = lm.random("T", lm.MatrixT(delta=delta + p, rowscale=I, colscale=1))
    assert verdict(E(T1.T * T1), n / (delta + p - 2), [delta + n > 2]).status == "refuted"


def test_the_heaviest_tails_are_tried_at_whatever_size_allows_them():
    assert "does not exist" in verdict(E(U), lm.zeros(n, p), [delta > 10 / n]).reason


@pytest.mark.parametrize("usual", [sympy.Ne(n, 5), sympy.Ne(nu, 7), (nu < 7) | (nu > 9)], ids=str)
def test_each_case_of_a_formula_is_tried(usual):
    assert verdict(E(W), nu * V * Piecewise((1, usual), (2, True)), [k > 0]).status == "refuted"


def test_a_scale_that_may_be_singular_is_tried_so():
    singular = lm.random("W", lm.Wishart(nu=nu, scale=K))
    assert verdict(E(lm.pinv(singular)), lm.pinv(K) / (k - 1), [k > 1]).status == "refuted"


def test_a_singular_covariance_counts_by_its_rank_in_a_posterior():
    Sigma = lm.random(r"\Sigma", lm.InverseWishart(delta=delta, scale=G))
    Y = normal("Y", 0, K, Sigma)
    mean = E(trace((G + Y.T * lm.pinv(K) * Y) ** -1 * Sigma))
    assert verdict(mean, p / (delta + lm.rank(K) - 2), [delta > 2]).status == "computed"
    assert verdict(mean, p / (delta + n - 2), [delta > 2]).status == "refuted"


def test_singular_laws():
    singular = lm.random("B", lm.MatrixBeta(nu1=p, nu2=n - p + 1, scale=I))
    assert verdict(E(singular), p / (n + 1) * I, [p < n]).status == "computed"
    assert verdict(E(singular), p / n * I, [p < n]).status == "refuted"


def test_ten_to_the_twelve_columns_are_tried():
    mean, value = E(trace((I + U * U.T) ** -1)), n * (delta + n - 1) / (delta + n + p - 1)
    assert verdict(mean, value).status == "computed"
    assert verdict(mean, value * Piecewise((1, n * p < c + 10**7), (2, True)), c=1).status == "refuted"


def test_an_error_in_the_fortieth_digit_is_seen():
    mean, right, _, given = KNOWN["log determinant"]
    assert not at_one_point(mean, right * (1 + Rational(1, 10**40)), given)


@pytest.mark.parametrize("name", ["W^-2", "square of a beta", "a'F a", "a hierarchy"])
def test_quadrature_alone_gives_the_same(name):
    mean, right, _, given = KNOWN[name]
    assert at_one_point(mean, right, given, exactly=False)


def test_a_conditional_law_may_come_from_a_fact():
    total = W + W2
    fact = lm.distributed(W, lm.MatrixBeta(nu1=nu, nu2=kappa, scale=total), on=total)
    given = [k > 0, kappa > n]
    assert at_one_point(E(W, on=total), nu / m * total, given, facts=[fact])
    assert not at_one_point(E(W, on=total), total / 2, given, facts=[fact])


def test_an_inner_mean_does_not_borrow_the_outer_condition():
    with pytest.raises(UnsupportedError):
        at_one_point(E(E(Phi, on=X), on=Phi), Phi, [delta > 2])


def test_a_source_that_grows_loses_its_split():
    split = Split(0, arb_mat([[1], [0]]), arb_mat([[0], [1]]))
    for size, count in ((2, 3), (3, 1)):
        algebra = Algebra(MultiprecisionSystem())
        with algebra.number_system.activate_precision():
            factor = Sources(algebra, {"r": split}).wishart("r", "W", size, S(9)).factor
        assert len({source for _, *term in factor for source in algebra.sources(*term)}) == count


def test_what_is_out_of_reach_is_left_to_another_method():
    assert verdict(E(lm.eigmax(W)), nu * lm.eigmax(V), [n > 1]) is None


@pytest.mark.parametrize("model", [regression.hierarchy, regression.marginal])
def test_the_mean_of_R_stated_on_R_itself(model):
    n, p, delta = regression.n, regression.p, regression.delta

    def formula(denominator):
        return n * (delta + n - 1) * regression.Lambda / (denominator * (delta + p - 2))

    assert verdict(E(model.R), formula(p - n - 1), [p > n + 1]).status == "computed"
    assert verdict(E(model.R), formula(p - n), [p > n + 1]).status == "refuted"
    found = verdict(E(model.R), formula(p - n - 1), [p > n])
    assert "diverges" in found.reason and found.counterexample["p"] == found.counterexample["n"] + 1


def test_the_mean_of_R_in_another_authors_words():
    Q = lm.matrix("Q", p + 1, p + 1, "positive definite")
    Z = lm.random("Z", lm.MatrixT(delta=delta, rowscale=I, colscale=Q))
    star, X, Y = Q + Z.T * Z, Z[:, 1:], Z[:, 0]
    bayes, prior = star[1:, 1:] ** -1 * star[1:, 0], Q[1:, 1:] ** -1 * Q[1:, 0]
    root = Q[1:, 1:] ** -S.Half
    gap = prior + root * lm.pinv(X * root) * (Y - X * prior) - bayes
    value = n * (delta + n - 1) / ((p - n - 1) * (delta + p - 2) * (Q**-1)[0, 0])
    assert verdict(E(gap.T * star[1:, 1:] * gap), value, [p > n + 1]).status == "computed"


@pytest.mark.parametrize("entry", ["1/3", "1/7", "5/11"])
def test_an_irrational_scale_leaves_no_residue_that_diverges(entry):
    m = regression
    residual = m.hierarchy.Y - m.hierarchy.X * m.hierarchy.beta_B
    at = {m.n: 1, m.p: 2, m.Lambda: 1, m.delta: 2, m.Q_p0: [[0], [0]], m.Q_pp: [[1, 0], [0, entry]]}
    assert lm.check(lm.equal(lm.E(residual.T * residual), m.Lambda / 4), at=at).status == "computed"
