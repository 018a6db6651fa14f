"""Every registered node works in every number system and printer, and every distribution has every rule."""

import pickle
import random

import numpy as np
import pytest
import scipy.integrate
import sympy
from flint import fmpq, fmpq_mat

import lemmata as lm
from lemmata.distributions.backend import DistributionBackend
from lemmata.distributions.sampler import draw_batch
from lemmata.distributions.variates import create_generator
from lemmata.evaluation.evaluator import EVALUATION_RULES, Evaluator
from lemmata.evaluation.number_systems.batched import BatchedSystem, to_floats
from lemmata.evaluation.number_systems.intervals import IntervalSystem
from lemmata.evaluation.number_systems.low_rank.system import LowRankSystem
from lemmata.evaluation.number_systems.multiprecision import MultiprecisionSystem, is_semidefinite
from lemmata.evaluation.number_systems.protocol import NumberSystem
from lemmata.generation.support import generate_support_value
from lemmata.language.distributions import Distribution, Support
from lemmata.language.matrices import FreeMatrix, Matrix, ScalarNode, as_matrix
from lemmata.language.node import NODE_TYPES, Node, walk_tree
from lemmata.language.serialization import from_rows, to_rows
from lemmata.language.traits import Linearity

n = lm.dims("n")
A, B = (lm.matrix(name, n, n, "positive definite") for name in "AB")
v, t = lm.matrix("v", n, 1), lm.scalar("t")
z = lm.random("z", lm.Normal(mean=0, rowcov=1, colcov=1))
VALUES = {A: [[4, 1, 0], [1, 3, 1], [0, 1, 2]], B: [[2, -1, 1], [-1, 5, 0], [1, 0, 3]], v: [[1], [-2], [3]]}
FORMULAS = [
    *(A + B, A * B, t * A, (A * B).T, A**-1, A**0.5, lm.eye(n), lm.zeros(n, 2), lm.ones(n, 2), A[1:, :2]),
    *(lm.blocks([[A, v]]), lm.pinv(v * v.T), lm.kron(A, v), lm.vec(A), lm.diag(v), lm.cholesky(A)),
    *(lm.table(lambda i, j: A[i, j] * (i + 1), n, n), lm.define("C", A - B), lm.define("c", t, compute=abs)),
    *(v.T * A * v + 1, lm.trace(A), lm.det(A), lm.eigmax(A), lm.eigmin(A), lm.rank(v * v.T), t / t + t),
]
DISTRIBUTIONS = [
    lambda scale: lm.Normal(mean=0, rowcov=scale, colcov=1),
    lambda scale: lm.MatrixT(delta=9, rowscale=scale, colscale=1),
    lambda scale: lm.Wishart(nu=5, scale=scale),
    lambda scale: lm.InverseWishart(delta=9, scale=scale),
    lambda scale: lm.MatrixF(nu=5, delta=9, scale=scale),
    lambda scale: lm.MatrixBeta(nu1=5, nu2=4, scale=scale),
]
OTHER_NODES = [
    *(lm.E(z), lm.Var(z), lm.P(z > 0), lm.density(z), lm.independent(z, A), lm.distributed(z, -z)),
    *(lm.iff(lm.equal(A, B), lm.at_most(A, B)), lm.less(A, B), lm.order(z / n, 1, {n: sympy.oo})),
    *(
        lm.minimises(t**2, over=t, at=0),
        lm.maximises(-(t**2), over=t, at=0),
        lm.converges(z / n, 0, {n: sympy.oo}),
    ),
    *(build(A) for build in DISTRIBUTIONS),
]
SYSTEMS = [MultiprecisionSystem, IntervalSystem, BatchedSystem, LowRankSystem]
POINT = {n: fmpq(3), t: fmpq(7, 5), **{symbol: fmpq_mat(rows) for symbol, rows in VALUES.items()}}
BUILT_IN_TYPES = {each for each in NODE_TYPES.values() if each.__module__.startswith("lemmata.")}


def evaluate_to_array(system_type, expr, point=POINT):
    system = system_type(60) if system_type in (MultiprecisionSystem, IntervalSystem) else system_type()
    if system_type is LowRankSystem:
        point = {s: to_floats(x) if isinstance(x, fmpq_mat) else x for s, x in point.items()}
        return system.to_array(Evaluator(system, point)(as_matrix(expr)))
    value = Evaluator(system, point)(as_matrix(expr))
    return value[..., 0] if system_type is BatchedSystem else to_floats(value)


def test_examples_cover_every_registered_node():
    assert {
        type(node) for node in walk_tree(*FORMULAS, *OTHER_NODES) if isinstance(node, Node)
    } == BUILT_IN_TYPES


def test_every_expression_node_has_an_evaluation_rule():
    expected = {
        x for x in BUILT_IN_TYPES if issubclass(x, Matrix | ScalarNode) and not issubclass(x, FreeMatrix)
    }
    assert expected <= set(EVALUATION_RULES)


@pytest.mark.parametrize("system_type", SYSTEMS)
def test_number_system_has_every_primitive(system_type):
    assert [name for name in vars(NumberSystem) if name[0] != "_" and not hasattr(system_type, name)] == []


@pytest.mark.parametrize("system_type", SYSTEMS[1:])
@pytest.mark.parametrize("formula", FORMULAS, ids=str)
def test_number_systems_agree(formula, system_type):
    expected = evaluate_to_array(MultiprecisionSystem, formula)
    np.testing.assert_allclose(evaluate_to_array(system_type, formula), expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("expr", [*FORMULAS, *OTHER_NODES], ids=str)
def test_node_prints_and_round_trips(expr):
    assert str(expr) and lm.latex(expr) and sympy.pretty(expr)
    rows, (root,) = to_rows(expr)
    assert to_rows(from_rows(rows)[root]) == (rows, [root])
    assert str(pickle.loads(pickle.dumps(expr))) == str(expr)


@pytest.mark.parametrize(
    "node", [x for x in walk_tree(*FORMULAS) if isinstance(x, Node) and x.symbols <= POINT.keys()], ids=str
)
def test_declared_traits_hold(node):
    if (
        node.traits.is_equivariant
        and node.symbols <= {A, B, n}
        and all(size in (n, 1) for size in as_matrix(node).shape)
    ):
        rotation = fmpq_mat([[2, -2, 1], [1, 2, 2], [2, 1, -2]]) / 3
        rotated = POINT | {x: rotation * POINT[x] * rotation.transpose() for x in (A, B)}
        value, matrix = evaluate_to_array(MultiprecisionSystem, node), to_floats(rotation)
        expected = value if value.shape == (1, 1) else matrix @ value @ matrix.T
        np.testing.assert_allclose(
            evaluate_to_array(MultiprecisionSystem, node, rotated), expected, atol=1e-10
        )
    operands = [arg for arg in node.args if isinstance(arg, Matrix)]
    if operands and node.traits.linearity is not Linearity.NONLINEAR:
        scaled = operands if node.traits.linearity is Linearity.LINEAR else operands[:1]
        tripled = node.from_args(
            *(as_matrix(3 * arg) if any(arg is x for x in scaled) else arg for arg in node.args)
        )
        expected = 3 * evaluate_to_array(MultiprecisionSystem, node)
        np.testing.assert_allclose(evaluate_to_array(MultiprecisionSystem, tripled), expected)


def test_concrete_node_cannot_be_extended_or_leave_out_a_declaration():
    with pytest.raises(TypeError, match="cannot extend the concrete node class Normal"):
        type("Skewed", (lm.Normal,), {})
    with pytest.raises(TypeError, match="does not declare field_names, notation, traits, infer_shape"):
        type("Partial", (Matrix,), {"serial_tag": "Partial"})
    with pytest.raises(TypeError, match="get_constraints, get_support"):
        type("Partial", (Distribution,), {"serial_tag": "Partial"})


@pytest.mark.parametrize("build", DISTRIBUTIONS, ids=lambda build: type(build(1)).__name__)
def test_sampler_density_and_support_agree(build):
    variable = as_matrix(lm.random("x", build(2)))
    distribution = variable.distribution
    assert isinstance(distribution, DistributionBackend)
    draws = draw_batch([variable], {}, create_generator(0), 40_000)(variable)[0, 0]
    log_density = distribution.build_log_density(variable)

    def compute_density(x):
        return np.exp(Evaluator(BatchedSystem(), {variable: np.array([[x]])})(log_density)).item()

    low, high = np.quantile(draws, [0.2, 0.7])
    assert scipy.integrate.quad(compute_density, low, high)[0] == pytest.approx(0.5, abs=0.015)

    variable = as_matrix(lm.random("x", build(A)))
    value = generate_support_value(variable, Evaluator(MultiprecisionSystem(), POINT), random.Random(0), 9)
    is_square = distribution.get_support() is Support.SEMIDEFINITE
    assert not is_square or value == value.transpose() and is_semidefinite(value, strictly=True)
    at_value = Evaluator(MultiprecisionSystem(), {**POINT, variable: value})
    assert at_value(variable.distribution.build_log_density(variable)).is_finite()
