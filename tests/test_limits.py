"""Limits and rates that hold, and near misses that must not pass."""

import pytest
import sympy
from sympy import Eq, Mod, Piecewise, Rational, S, ceiling, cos, exp, floor, log, oo, pi, sin, sqrt

import lemmata as lm
from lemmata.checkers import limits
from lemmata.language.claims import Goal, build_claim
from lemmata.models import nonconjugate, regression
from lemmata.registry import Library
from lemmata.runner import Runner

n, p, q = lm.dims("n p q")
a, delta = lm.scalar("a", above=0), lm.scalar(r"\delta", above=0)
FAR = {p: oo}
z = lm.random("z", lm.Normal(mean=0, rowcov=1, colcov=1))
chi = lm.random("c", lm.Wishart(nu=p, scale=1))
Omega = lm.random(r"\Omega", lm.InverseWishart(delta=delta, scale=lm.eye(n)))
X = lm.random("X", lm.Normal(mean=0, rowcov=Omega, colcov=lm.eye(p)))
U = lm.random("U", lm.MatrixT(delta=delta, rowscale=lm.eye(n), colscale=lm.eye(p)))
column = lm.random("x", lm.Normal(mean=a * lm.ones(p, 1), rowcov=lm.eye(p), colcov=1))
mean = lm.ones(1, p) * column / p


def limit(expr, to, mode=None, along=FAR, **more):
    return lm.check(lm.converges(expr, to, along=along, mode=mode), **more)


def rate(expr, of, sharp=False, **more):
    return lm.check(lm.order(expr, of, along=FAR, sharp=sharp), **more)


def check_consequence(statement, **options):
    return lm.check(build_claim("claim", statement, scope="consequence", **options))


def build_indicator(condition):
    return Piecewise((1, condition), (0, True))


def subtract_floor(expr):
    return expr - floor(expr)


@pytest.mark.parametrize(
    "expr, to",
    [
        ((1 + a / p) ** p, exp(a)),
        (p ** Rational(-1, 10), 0),
        (p ** Rational(-1, 1000), 0),
        (1 / log(p), 0),
        (log(p) / sqrt(p), 0),
        (sin(p) / p, 0),
        ((-1) ** p / p, 0),
        (floor(p / 3) / p, Rational(1, 3)),
        (exp(-p), 0),
        (10**40 / (10**40 + p), 0),
        (exp(sympy.loggamma(p + a) - sympy.loggamma(p)) / p**a, 1),
        (lm.det(lm.eye(p) * (1 + a / p) + lm.ones(p, p) / p), 2 * exp(a)),
        (lm.trace(lm.eye(p) + lm.ones(p, p)) / p, 2),
        (log(p) - 100, oo),
        (log(log(p)), oo),
        (a - sqrt(p), -oo),
        (log(p) - log(log(p)), oo),
    ],
    ids=str,
)
def test_a_true_limit_of_numbers_is_computed(expr, to):
    assert limit(expr, to).status == "computed"


@pytest.mark.parametrize(
    "expr, to",
    [
        ((1 + a / p) ** p, 1.001 * exp(a)),
        (1 / p + S(10) ** -70, 0),
        (1 / p + p / S(10) ** 60, 0),
        (1 / p + exp(-200), 0),
        ((-1) ** p, 1),
        (Mod(p, 3), 1),
        (Piecewise((1, sympy.Eq(Mod(p, 1000), 17)), (0, True)), 0),
        (Piecewise((1 / p, p < 10**100), (1, True)), 0),
        (lm.det(-lm.eye(p)), 1),
        (sqrt(1 - p), 0),
        (log(p), 0),
        (p / (10**9 + p), oo),
        (-p, oo),
        ((-1) ** p * p, oo),
    ],
    ids=str,
)
def test_a_false_limit_of_numbers_is_refuted(expr, to):
    assert limit(expr, to).status == "refuted"


@pytest.mark.parametrize(
    "expr, to",
    [
        (0.001 + 1 / log(p), 0),
        (0.001 + p ** Rational(-1, 1000), 0),
        (S(10) ** -9 + p ** Rational(-1, 100), 0),
        (S(10) ** -20 + p ** Rational(-1, 100), 0),
        (p ** Rational(1, 100) / log(p) ** 50, 0),
        (log(1 + exp(-p)) * exp(p), 0),
        (log(p) / (10**6 + log(p)), oo),
        (sin(log(p)), 0),
        (Piecewise((0, log(p) < 5000), (1, True)), 0),
        ((log(p) / 1000) ** p, 0),
    ],
    ids=str,
)
def test_a_false_limit_that_shows_late_does_not_pass(expr, to):
    assert not limit(expr, to).passed


@pytest.mark.parametrize(
    "expr, to",
    [
        (1 / log(log(log(p))), 0),
        (1 / (10**9 + log(p)), 0),
        (log(p) ** 50 / p ** Rational(1, 100), 0),
        (p ** -(S(10) ** -12), 0),
        (p * exp(-(p ** S(10) ** -6)), 0),
        (1 / (1 + p * exp(-1000)), 0),
        (log(1 + exp(-p)) * exp(p), 1),
        (log(p) - 10**4, oo),
        (z / sqrt(log(log(p))), 0),
        (1 / (1 + exp(-200 - z**2) * p ** Rational(1, 4)), 0),
        (sympy.Min(1, 1000 / log(p)), 0),
        (Piecewise((0, z**2 < log(log(log(p)))), (1, True)), 0),
    ],
    ids=str,
)
def test_a_true_but_slow_limit_is_never_refuted(expr, to):
    assert limit(expr, to).status != "refuted"


@pytest.mark.parametrize(
    "expr, to",
    [
        (X * X.T / p, Omega),
        (U * (lm.eye(p) + U.T * U) ** -1 * U.T, lm.eye(n)),
        (mean, a),
        (chi / p, 1),
        (z * p ** Rational(-1, 10), 0),
        (lm.trace((lm.eye(p) + U.T * U) ** -1) - p, -n),
        (log(lm.det(lm.eye(p) + X.T * X)) - n * log(p), log(lm.det(Omega))),
        (lm.eigmin(lm.eye(p) + U.T * U), 1),
        (lm.trace(U * U.T), oo),
    ],
    ids=str,
)
def test_a_limit_in_probability_holds_and_one_a_thousandth_off_is_refuted(expr, to):
    verdict = limit(expr, to)
    assert (verdict.status, verdict.scope) == ("simulated", "as stated")
    assert verdict.evidence["false_alarm"] <= 1e-9 and verdict.evidence["detectable"] in verdict.reason
    wrong = -oo if to is oo else 0.001 if to == 0 else 1.001 * to
    assert limit(expr, wrong).status == "refuted"


def test_a_gap_that_levels_off_below_the_tolerance_is_refuted():
    assert limit(z / sqrt(p) + exp(-((z**2 + 10) ** 2) / 2 - 20 / (1 + z**2)), 0).status == "refuted"


def test_a_limit_that_fails_only_on_a_rare_event_is_refuted():
    assert limit(Piecewise((1, z * 1 > 3), (1 / p, True)) + a / p, 0).status == "refuted"


def test_a_limit_in_law_is_not_one_in_probability():
    assert limit(sqrt(p) * (mean - a), z).status == "refuted"


@pytest.mark.parametrize(
    "expr, of, plain, sharp",
    [
        (mean - a, 1 / sqrt(p), "simulated", "simulated"),
        (mean - a, 1 / p, "refuted", "refuted"),
        (mean - a, p ** Rational(-49, 100), "simulated", "refuted"),
        ((U * U.T) ** -1, 1 / p, "simulated", "simulated"),
        ((U * U.T) ** -1, 1 / (p * log(p)), "refuted", "refuted"),
        (1 / p + 1 / (p * log(p)), 1 / p, "computed", "computed"),
        (1 / p, (1 + log(p)) / p, "computed", "refuted"),
        (1 + (-1) ** p, 1, "computed", "refuted"),
        (log(1 + a / p) - a / p, p**-2, "computed", "computed"),
    ],
    ids=str,
)
def test_rates(expr, of, plain, sharp):
    assert (rate(expr, of).status, rate(expr, of, sharp=True).status) == (plain, sharp)


def test_a_rate_that_is_not_sharp_says_so():
    assert rate(mean - a, 1 / sqrt(p)).evidence["sharp"] and not rate(mean - a, 1).evidence["sharp"]


k = lm.dims("k")


@pytest.mark.parametrize(
    "expr, to",
    [
        (sympy.Sum(1 / k**2, (k, 1, p)), sympy.pi**2 / 6),
        (sympy.Sum(1 / k, (k, 1, p)) - log(p), sympy.EulerGamma),
        (p * lm.Var(chi / p), 2),
        (p * lm.E(lm.trace((U * U.T) ** -1)), n * (delta + n - 1)),
    ],
    ids=str,
)
def test_a_limit_of_sums_or_means_is_computed(expr, to):
    assert limit(expr, to).status == "computed"
    assert limit(expr, Rational(1001, 1000) * to).status == "refuted"


def normal(variance):
    return lm.Normal(mean=0, rowcov=variance, colcov=1)


def wishart(nu):
    return lm.Wishart(nu=nu, scale=lm.eye(n))


@pytest.mark.parametrize(
    "expr, law, wrong",
    [
        (sqrt(p) * (mean - a), normal(1), normal(Rational(102, 100) ** 2)),
        ((-1) ** p * z, normal(1), lm.Normal(mean=0.05, rowcov=1, colcov=1)),
        (z + p ** Rational(-1, 10), normal(1), normal(0)),
        ((chi - p) / p, normal(0), normal(2)),
        # This one loses 2 log p digits, and is symmetric only up to rounding.
        (p * (lm.eye(n) - U * (lm.eye(p) + U.T * U) ** -1 * U.T), wishart(delta + n - 1), wishart(delta + n)),
        (
            lm.blocks([[z], [z * chi / p]]),
            lm.Normal(mean=0, rowcov=lm.ones(2, 2), colcov=1),
            lm.Normal(mean=0, rowcov=lm.eye(2), colcov=1),
        ),
    ],
    ids=str,
)
def test_a_limit_in_law_holds_and_a_near_one_is_refuted(expr, law, wrong):
    verdict = limit(expr, law)
    assert verdict.status == "simulated" and verdict.evidence["false_alarm"] <= 1e-9
    assert limit(expr, wrong).status == "refuted"


@pytest.mark.parametrize(
    "expr, to",
    [
        (z + (-1) ** p, z + 1),
        (chi - p, normal(2)),
        (z, normal(-1)),
        (lm.blocks([[z, chi / p]]), lm.blocks([[-z, 1.001]])),
    ],
    ids=str,
)
def test_a_false_limit_in_law_is_refuted(expr, to):
    assert limit(expr, to, "law").status == "refuted"


def test_a_slow_limit_in_law_is_undecided():
    assert limit(z + 1 / log(p), normal(1)).status == "undecided"


def test_a_limit_in_mean_needs_the_mean_to_exist():
    t = lm.random("t", lm.MatrixT(delta=delta, rowscale=1, colscale=1))
    verdict = limit(t / p, 0, "L2", given=[delta > 2])
    assert (verdict.status, verdict.scope) == ("computed", "as stated")
    assert limit(t / p, 0, "L2", given=[delta > 1]).status == "refuted"
    assert limit(t / p, 0, "L1").status == "refuted"


def test_a_limit_in_probability_whose_mean_stays_away_is_not_one_in_mean():
    spike = exp(z * sqrt(2 * log(p))) / p
    assert limit(spike, 0).passed
    assert limit(spike, 0, "L1").status == "refuted"


def test_beyond_quadrature_the_tails_of_the_gap_decide_a_limit_in_mean():
    awkward = lm.eigmax(X * X.T) / p - lm.eigmax(Omega)
    verdict = limit(awkward, 0, "L1", given=[delta > 2, n > 1])
    assert (verdict.status, verdict.scope) == ("simulated", "as stated")
    assert "infinite" in limit(awkward, 0, "L1", given=[delta > 1, n > 1]).reason


def test_a_procedure_is_followed_too():
    square = lm.define("f", mean**2, compute=lambda x: x**2, inputs=[mean])
    assert limit(square, a**2).passed
    assert limit(square, 1.001 * a**2).status == "refuted"


def test_a_law_from_an_earlier_claim_gives_the_mean():
    gap = lm.define("g", lm.trace(lm.pinv(column * column.T)) * lm.eigmax(column * column.T) * z / p)
    statement = lm.converges(gap, 0, along=FAR, mode="L2")
    fact = lm.distributed(gap, normal(p**-2))
    assert limits.check(Goal(statement)).status == "undecided"
    assert limits.check(Goal(statement, accepts_consequence=True)).scopes == ("consequence",)
    verdict = limits.check(Goal(statement, facts=(fact,)))
    assert (verdict.status, verdict.scope) == ("computed", "as stated")


def test_an_almost_sure_limit_passes_only_as_a_consequence():
    verdict = limit(mean, a, "almost surely")
    assert verdict.status == "undecided"
    assert "shown in probability, not almost surely" in verdict.reason
    assert 'scope="consequence"' in verdict.reason
    accepted = check_consequence(lm.converges(mean, a, FAR, "almost surely"))
    assert (accepted.status, accepted.scopes) == ("simulated", ("consequence",))
    assert limit(mean, 2 * a, "almost surely").status == "refuted"


def test_a_criterion_with_an_almost_sure_limit_passes_only_as_a_consequence():
    criterion = lm.iff(lm.converges(mean, 1, FAR, "almost surely"), lm.equal(a, 1))
    cases = {"holds": {a: 1}, "fails": {a: 2}}
    assert lm.check(criterion, cases=cases).status == "undecided"
    assert check_consequence(criterion, cases=cases).scopes == ("instances", "consequence")


def test_a_side_that_passed_only_as_a_consequence_refutes_no_criterion():
    criterion = lm.iff(lm.converges(mean, a, FAR, "almost surely"), lm.equal(a, 1))
    verdict = check_consequence(criterion, cases={"holds": {a: 1}, "fails": {a: 2}})
    assert verdict.status == "undecided" and "not checked in full" in verdict.reason


def test_an_undecided_case_hides_no_refutation_of_a_criterion():
    criterion = lm.iff(lm.converges(a, 0, FAR), lm.converges(a**2, 1, FAR))
    verdict = lm.check(criterion, cases={"slow": {a: 1 / log(log(log(p)))}, "wrong": {a: 1}})
    assert (verdict.status, verdict.evidence["case"]) == ("refuted", "wrong")


def test_a_side_of_a_criterion_that_fails_elsewhere_is_not_counted_as_failing_everywhere():
    b = lm.scalar("b", above=0)
    # At a = 1 the left side fails, and it is only shown in probability where the right side fails.
    left = lm.converges(mean - a + b * build_indicator(a < 3), 0, FAR, "almost surely")
    criterion = lm.iff(left, lm.at_most(b * a, 3))
    assert not lm.check(criterion, cases={"both fail": {b: 1}, "both hold": {b: 0}}).passed


@pytest.mark.parametrize("scope, expected", [("as stated", "undecided"), ("consequence", "simulated")])
def test_the_correction_of_an_almost_sure_limit_needs_the_scope_too(scope, expected):
    printed, corrected = (lm.converges(mean, to, FAR, "almost surely") for to in (2 * a, a))
    result = Runner().result(lm.erratum("e", printed=printed, corrected=corrected, why="", scope=scope))
    assert (result.verdict.status, result.printed.verdict.status) == (expected, "refuted")
    assert result.passed == (expected == "simulated")


def test_a_limit_in_mean_with_an_infinite_mean_is_refuted_even_as_a_consequence():
    model = nonconjugate
    statement = lm.converges(model.Nested(p).at_infinity.R, model.S_inf / model.k, FAR, "L1")
    given, cases = [regression.delta + n > 2, model.nu > 1], {"zero": model.regimes["Λ∞ = 0"]}
    verdict = check_consequence(statement, given=given, cases=cases)
    assert verdict.status == "refuted" and "infinite" in verdict.reason


def test_a_limit_in_mean_is_tried_at_the_fewest_degrees_of_freedom():
    t = lm.random("t", lm.MatrixT(delta=delta, rowscale=1, colscale=1))
    assert limit(t / p, 0, "L2", given=[delta > Rational(199, 100)]).status == "refuted"


def test_a_tail_that_the_index_cuts_off_has_a_mean():
    g = lm.random("g", lm.Wishart(nu=1, scale=1))
    truncated = lm.define("f", 1 / (g + p**-20), compute=lambda x: 1 / x, inputs=[g + p**-20])
    assert check_consequence(lm.converges(truncated / p**21, 0, FAR, "L1")).passed


@pytest.mark.parametrize(
    "expr, to",
    [
        (subtract_floor(sqrt(p)), 0),
        (sympy.frac(sqrt(p)), 0),
        (subtract_floor(p ** Rational(1, 3)), 0),
        (subtract_floor(log(p, 10)), 0),
        (subtract_floor(p + sqrt(p)), 0),
        (subtract_floor(sqrt(p)) * (1 - subtract_floor(sqrt(p))), 0),
        (ceiling(sqrt(p)) - floor(sqrt(p)), 1),
        (ceiling(log(p, 2)) - floor(log(p, 2)), 1),
        (floor(sqrt(p + 1)) - floor(sqrt(p)), 0),
        (floor((p + 1) / 997) - floor(p / 997), 0),
        (floor(Mod(p, 1000) / 999), 0),
        ((-1) ** floor(sqrt(p)), 1),
        ((-1) ** (p * (p + 1) / 2), 1),
        (build_indicator(Eq(Mod(floor(sqrt(p)), 1000), 17)), 0),
        (build_indicator(Eq(Mod(p, 5), 2) & Eq(Mod(p, 7), 3)), 0),
        (build_indicator(Eq(Mod(p, 37 * n), 36)), 0),
        (sin(pi * sqrt(p)), 0),
        (cos(2 * pi * log(p, 10)), 1),
        (sympy.gamma(S.Half - p) * sympy.gamma(S.Half + p), pi),
        (p * subtract_floor(sqrt(p)), oo),
        (z * subtract_floor(sqrt(p)), 0),
        (z + subtract_floor(sqrt(p)), normal(1)),
        (z * (1 + build_indicator(Eq(Mod(p, 11), 9))), normal(1)),
    ],
    ids=str,
)
def test_a_limit_that_fails_beside_a_step_is_refuted(expr, to):
    assert limit(expr, to).status == "refuted"


@pytest.mark.parametrize(
    "expr, to",
    [
        (floor(log(p) / 5000), 0),
        (floor(log(log(log(log(p))))), 0),
        (floor(z**2 / 1000 + log(p) / 5000), 0),
        (floor(p / 2 + log(p) / 10**9) - floor(p / 2), 0),
        (floor(sqrt(2) * p + Rational(1, 1000)) - floor(sqrt(2) * p), 0),
        (build_indicator(Eq(Mod(p**2, 1000), 89)), 0),
        (build_indicator(Eq(Mod(p, 100), 17) & Eq(Mod(p, 101), 3)), 0),
        (build_indicator(sin(p) > 0.9999999), 0),
        (build_indicator(subtract_floor(z * p) < 0.001), 0),
        (exp(-p * subtract_floor(sqrt(2) * p)), 0),
        (1 / (p * sin(p)), 0),
        (z + build_indicator(log(p) > 5000), normal(1)),
    ],
    ids=str,
)
def test_a_limit_that_fails_at_indices_out_of_reach_is_undecided(expr, to):
    assert limit(expr, to).status == "undecided"


@pytest.mark.parametrize(
    "expr, to",
    [
        (floor(sqrt(p)) / sqrt(p), 1),
        (floor(p ** Rational(1, 3)) / p ** Rational(1, 3), 1),
        (floor(log(p, 2)) / p, 0),
        (floor(sqrt(2) * p) / p, sqrt(2)),
        (floor(z * p) / p, z),
        (floor(p / 2) + ceiling(p / 2) - p, 0),
        (floor(2 - 1 / p), 1),
        (subtract_floor(sqrt(p**2 + p)), S.Half),
        (sin(pi * sqrt(p**2 + 1)), 0),
        ((-1) ** floor(sqrt(p)) / p, 0),
        (Mod(p, 1000) / p, 0),
        (sympy.Max(floor(sqrt(p)), 1) / sqrt(p), 1),
        (1 / (p * (2 + sin(p))), 0),
        (p + sin(p), oo),
        (floor(log(p)), oo),
        (z * floor(sqrt(p)) / sqrt(p), normal(1)),
    ],
    ids=str,
)
def test_a_true_limit_with_steps_passes(expr, to):
    assert limit(expr, to).passed


@pytest.mark.parametrize(
    "expr",
    [
        1 / floor(log(log(log(p)))),
        floor(log(p, 2)) + 1 - ceiling(log(p + 1, 2)),
        sin(p) / log(p),
        # It is 1 infinitely often in every draw, yet tends to 0 in probability.
        build_indicator(subtract_floor(z * p) < 1 / p) + p ** Rational(-1, 4),
    ],
    ids=str,
)
def test_a_true_limit_with_erratic_steps_is_not_refuted(expr):
    assert limit(expr, 0).status != "refuted"


def test_a_real_index_is_tried_between_the_integers():
    assert limit(sin(pi * a), 0, along={a: oo}).status == "refuted"
    assert limit(subtract_floor(sqrt(a)), 0, along={a: oo}).status == "refuted"
    assert limit(floor(a) / a, 1, along={a: oo}).passed


def test_a_rate_is_tried_beside_each_step():
    assert rate(p - floor(sqrt(p)) ** 2, 1).status == "refuted"
    assert rate(Mod(p, 17), 1, sharp=True).status == "refuted"
    assert rate(1 + Mod(p, 17), 1, sharp=True).passed
    assert rate(floor(sqrt(p)), sqrt(p), sharp=True).passed


def test_a_limit_in_mean_is_tried_at_odd_indices():
    assert limit((1 - (-1) ** p) * exp(z * sqrt(2 * log(p))) / p, 0, "L1").status == "refuted"


b = lm.scalar("b", above=0)
square, definite = lm.matrix("A", n, n), lm.matrix("B", n, n, "positive definite")
difference = lm.matrix("u", n, 1) - lm.matrix("v", n, 1)


@pytest.mark.parametrize(
    "coefficient",
    [
        7 * a - 3,
        (7 * a - 3) ** 2,
        7 * a - 3 + 1 / log(p),
        log(a / 37),
        a - 3 * b,
        (a - 1) ** 2 + (b - 2) ** 2,
        3 * n - 57,
        lm.det(square),
        lm.trace(definite) - 11 * n,
        difference.T * difference,
    ],
    ids=str,
)
def test_a_sharp_rate_is_refuted_at_a_zero_of_its_coefficient(coefficient):
    expr = coefficient / p + p**-2
    verdict = rate(expr, 1 / p, sharp=True)
    assert verdict.status == "refuted"
    assert rate(expr, 1 / p, sharp=True, at=verdict.counterexample).status == "refuted"


def test_the_delta_method_is_sharp_only_where_the_derivative_is_not_zero():
    change = (a + z / sqrt(p)) * (1 - a - z / sqrt(p)) - a * (1 - a)
    assert rate(change, 1 / sqrt(p), sharp=True, given=[a < 1]).counterexample == {"a": "1/2"}
    assert rate(change, 1 / sqrt(p), sharp=True, given=[a < 1, sympy.Ne(a, S.Half)]).passed
    assert rate(change, 1 / sqrt(p), given=[a < 1]).passed


@pytest.mark.parametrize(
    "coefficient", [a - 1 / p, a - z, exp(-(a**2)), 1 / (7 * a - 3), lm.det(definite)], ids=str
)
def test_a_sharp_rate_holds_if_its_coefficient_has_no_fixed_zero(coefficient):
    assert rate(coefficient / p, 1 / p, sharp=True).passed


def test_an_irrational_root_of_the_coefficient_leaves_a_claim_undecided():
    assert rate((a**2 - 2) / p + p**-2, 1 / p, sharp=True).status == "undecided"
    assert limit(1 / (1 + p * (a**2 - 2) ** 2), 0).status == "undecided"
    assert limit(1 / (p * (a**2 - 2)), 0).passed


@pytest.mark.parametrize(
    "expr, to",
    [((7 * a - 3) ** 2 * p, oo), (1 / (1 + p * (7 * a - 3) ** 2), 0), (exp(-p * (7 * a - 3) ** 2), 0)],
    ids=str,
)
def test_a_limit_that_fails_at_one_value_is_refuted_there(expr, to):
    assert limit(expr, to).counterexample == {"a": "3/7"}


def test_a_term_of_lower_order_may_keep_a_limit_at_a_zero_of_the_coefficient():
    assert limit((7 * a - 3) ** 2 * p + sqrt(p), oo).passed


def test_slices_couple_two_sizes():
    longer = lm.random("Y", lm.Normal(mean=0, rowcov=Omega, colcov=lm.eye(q)))
    shorter, along = longer[:, :p], {p: oo, q: 4 * p}
    change = shorter * shorter.T / p - longer * longer.T / q
    assert limit(change, 0, along=along).passed
    # Independent samples would give 1 + 1/4.
    entry = sqrt(p / 2) * change[0, 0] / Omega[0, 0]
    assert limit(entry, normal(Rational(3, 4)), along=along, at={n: 1, delta: 3}).passed


def test_a_growing_covariance_is_integrated_out():
    Sigma = lm.random(r"\Sigma", lm.InverseWishart(delta=delta, scale=a * lm.eye(p)))
    x, y = (lm.random(name, lm.Normal(mean=0, rowcov=Sigma, colcov=1)) for name in "xy")
    assert limit(x.T * y / (x.T * x), 0).status == "refuted"
    assert limit(a * p / (x.T * x), lm.Wishart(nu=delta, scale=1)).passed
    assert "grows on both sides" in limit(lm.trace(Sigma) / p, 1).reason


def test_a_growing_wishart_on_few_degrees_is_a_gram_matrix():
    assert limit(lm.eigmax(lm.random("W", lm.Wishart(nu=n, scale=lm.eye(p)))) / p, 1).passed


def test_two_indices_go_to_infinity_along_several_paths():
    both = {p: oo, q: oo}
    assert limit(p / (p + q), S.Half, along=both).status == "refuted"
    assert limit(1 / p + 1 / q, 0, along=both).scope == "instances"
    assert limit(p / q**2, 0, along=both, given=[q >= p]).passed
    assert limit(1 / p + 2**-q, 0, along=both).passed
    assert limit(mean + 1 / q, a, along=both).passed


@pytest.mark.parametrize("expr", [p / (p + q**50), log(p) / q, 1 / (1 + (p - 2 * q) ** 2)], ids=str)
def test_a_joint_limit_that_fails_on_an_unusual_path_does_not_pass(expr):
    assert not limit(expr, 0, along={p: oo, q: oo}).passed


def test_hypotheses_about_the_index_hold_eventually():
    assert limit(n / (p - n), 0, given=[p > 1000 * n]).passed
    assert limit((-1) ** p, 1, given=[sympy.Eq(Mod(p, 2), 0)]).passed
    assert "prove nothing" in limit(1 / p, 0, given=[p < n]).reason


def test_a_counterexample_refutes_again():
    wrong = lm.converges(X * X.T / p, Omega * (1 + (n - 1) / S(1000)), along=FAR)
    found = lm.check(wrong).counterexample
    assert found["n"] == 2 and lm.check(wrong, at=found).status == "refuted"


def test_a_verdict_has_a_plot():
    [series, *_] = limit(mean, a).evidence["plot"]["series"]
    assert series["x"][-1] >= 1e48 and series["y"][-1] < 1e-20 < series["y"][0]


@pytest.mark.parametrize(
    "expr, advice",
    [
        (lm.trace(lm.matrix("Q", p, p)) / p, "give one in `along`"),
        (column[1:].T * column[:-1] / p, "order of the coordinates"),
        (sympy.Sum(column[k - 1] ** 3, (k, 1, p)) / p, "one by one"),
        (lm.trace(lm.diag(column) ** 3) / p, "entry by entry"),
        (lm.eye(p) / p, "state the limit of a norm"),
        (lm.define("f", mean, compute=lambda x: x.mean(axis=1), inputs=[column]), "Gram matrix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_sees_the_dropped_coordinates_is_refused(expr, advice):
    verdict = limit(expr, 0)
    assert verdict.status == "undecided" and advice in verdict.reason


def test_a_trend_that_starts_late_where_quadrature_ends_early():
    claim = Library().find("fang1993:sec-5-training-probability")
    assert lm.check(claim, at={"N_1": 2, "N_2": 5, "A": "23/4", "B": "7/5", "w": "7/11"}).status == "computed"
