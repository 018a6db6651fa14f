import pickle

import pytest
import sympy

import lemmata as lm
from lemmata.language import serialization
from lemmata.language.matrices import to_expression

n, p = lm.dims("n p")
A, X, v = lm.matrix("A", n, n), lm.matrix("X", n, p), lm.matrix("v", n, 1)
t = lm.scalar("t", above=0)
S = lm.random("S", lm.Wishart(nu=n + 3, scale=lm.eye(n)))


@pytest.mark.parametrize(
    ("expr", "text"),
    [
        (A * A**-1, "A A^-1"),
        ((A * A) ** sympy.S.Half, "(A A)^(1/2)"),
        ((X.T * X) ** -1 * X.T * X, "(X' X)^-1 X' X"),
        (A - A, "A - A"),
        (A.T.T, "(A')'"),
        (A - (A + 2 * A), "A - (A + 2 A)"),
    ],
)
def test_an_expression_keeps_what_was_written(expr, text):
    assert str(expr) == text


def test_latex():
    statement = lm.at_most(v * v.T / (v.T * v), lm.eye(n))
    assert lm.latex(statement) == r"\frac{1}{v^{\top} v} v v^{\top} \le I_{n}"


def test_a_one_by_one_matrix_is_a_scalar():
    residual = 1 + v.T * v
    assert residual.shape == (1, 1)
    assert (residual.T * X).shape == (n, p)
    assert (X / sympy.log(residual)).shape == (n, p)


def build_nested(levels):
    expr = A
    for _ in range(levels):
        expr = (expr + A) ** -1
    return expr


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: X * A, "X (n x p) by A (n x n)"),
        (lambda: A * lm.eye(p), "A (n x n) by I(p) (p x p)"),
        (lambda: A + 1, "cannot add"),
        (lambda: lm.equal(A, X), "cannot compare"),
        (lambda: lm.at_most(X, X), "square"),
        (lambda: lm.trace(X), "square"),
        (lambda: 1 / A, "cannot divide"),
        (lambda: A ** sympy.Rational(1, 3), "whole and half"),
        (lambda: A[: n + 1, :], "does not fit"),
        (lambda: lm.blocks([[A, X.T]]), "beside"),
        (lambda: lm.matrix("B", n, p, "symmetric"), "square"),
        (lambda: lm.matrix("B", n, n, "postive definite"), "unknown property"),
        (lambda: lm.matrix("B", t, n), "whole number"),
        (lambda: lm.equal(sympy.gamma(A), 1), "takes scalars"),
        (lambda: lm.equal(t, lm.scalar("t", above=2)), "two declarations"),
        (lambda: lm.check(lm.equal(A, A), given=[n != p]), "sympy.Ne"),
        (lambda: (1 / 3) * A, "12 digits"),
        (lambda: (1 + 1e-15) * t, "12 digits"),
        (lambda: lm.Wishart(n, lm.eye(n)), "Wishart(nu=..., scale=...)"),
        (lambda: lm.Normal(mean=X, rowcov=A, colcov=A), "does not fit"),
        (lambda: lm.converges(S, 0, along={n: 5}), "sympy.oo"),
        (lambda: lm.converges(S, 0, along={n: sympy.oo}, mode="L3"), "unknown mode"),
        (lambda: lm.erratum("e", printed=lm.equal(A, A), why=""), "corrected"),
        (lambda: bool(lm.equal(A, A)), "lm.check"),
        (lambda: A**65, "64"),
        (lambda: lm.equal(t**1000, t), "999"),
        (lambda: lm.equal(t, 10**201), "200 digits"),
        (lambda: build_nested(60), "100 deep"),
        (lambda: lm.equal(lm.blocks([range(k, k + 100) for k in range(0, 8000, 100)]), 0), "20,000"),
    ],
)
def test_a_mistake_is_refused_where_it_is_written(mistake, words):
    with pytest.raises(lm.StatementError) as caught:
        mistake()
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "name", ["floor", "ceiling", "frac", "Abs", "sign", "re", "exp", "sin", "atan", "erf", "sqrt"]
)
@pytest.mark.parametrize("scalar", [lm.trace(A), 2 - 3 * lm.det(A), -(v.T * v) / t], ids=str)
def test_sympy_functions_treat_a_wrapped_scalar_as_its_value(name, scalar):
    function = getattr(sympy, name)
    assert to_expression(function(scalar)) == function(to_expression(scalar))


def test_short_floats_are_exact():
    assert lm.check(lm.equal(0.1 * t + 0.2 * t, 0.3 * t)).passed


def test_the_textbook_inverse_wishart():
    assert lm.InverseWishart(df=t + n + 1, scale=A) == lm.InverseWishart(delta=t + 2, scale=A)


def test_plain_sympy_matrices_need_a_conversion():
    k = sympy.Symbol("k")
    B, C = sympy.MatrixSymbol("B", k, k), sympy.MatrixSymbol("C", k, k)
    assert lm.check(lm.equal(*map(lm.from_sympy, [sympy.Trace(B * C.T), sympy.Trace(C * B.T)]))).passed
    assert lm.check(lm.equal(lm.from_sympy(B * C), lm.from_sympy(C * B))).status == "refuted"
    for sympy_expr in (B * C, sympy.Trace(B) + 1, B[0, 0], sympy.log(sympy.det(B))):
        with pytest.raises(lm.StatementError, match="from_sympy"):
            lm.equal(sympy_expr, 0)


def test_shared_subtrees_cost_nothing():
    expr = A
    for _ in range(40):
        expr = expr * A + expr.T
        expr = expr if expr.depth < 96 else A
    statement = lm.equal(expr, A)
    assert statement.symbols == {A, n}
    assert len(str(statement)) < 100_000


@pytest.mark.parametrize(
    "statement",
    [
        lm.equal(lm.E(lm.trace(S**-1) * sympy.log(t + sympy.pi)), lm.P(S[0, 0] > 1)),
        lm.distributed(S[:1, :1], lm.Wishart(nu=t, scale=1), on=[v]),
        lm.converges(S / n, lm.eye(n), along={n: sympy.oo, t: 1 / n}, mode="L2"),
        lm.minimises(v.T * v, over=v, at=0, subject_to=lm.equal(X.T * v, 0)),
        lm.equal(lm.table(lambda i, j: sympy.Piecewise((1, i < j), (t, True)), n, n), A),
    ],
)
def test_a_statement_survives_json_and_pickle(statement):
    rows, (root,) = serialization.to_rows(statement)
    assert serialization.from_rows(rows)[root] is statement
    assert pickle.loads(pickle.dumps(statement)) is statement


@pytest.mark.parametrize("rows", [[["sympy.Add", "print(1)"]], [["eval", 0]], [["sympy.sympify", "1"]]])
def test_reading_json_runs_nothing(rows):
    with pytest.raises((lm.StatementError, IndexError)):
        serialization.from_rows(rows)


def test_the_digest_sees_declarations():
    assert serialization.compute_digest(t) != serialization.compute_digest(lm.scalar("t", above=2))
    assert serialization.compute_digest(A) != serialization.compute_digest(lm.matrix("A", n, n, "symmetric"))


def test_a_sum_of_thousands_of_terms_is_built_and_a_longer_one_refused():
    M = lm.matrix("M", 2, 2)
    assert lm.evaluate(sum(k * M for k in range(1, 2501)), {M: [[1, 0], [0, 1]]})[0, 0] == 2500 * 2501 // 2
    with pytest.raises(lm.StatementError, match="nodes at most"):
        sum(k * M for k in range(1, 10**6))


def test_a_name_is_printed_whole():
    starred, ratio = lm.scalar("x^{**}"), lm.scalar("a/b")
    text = str(lm.equal(sympy.sqrt(starred / 2 + 1), starred / ratio))
    assert text == "sqrt(x^{**}/2 + 1) = x^{**}/(a/b)"
