"""Seeded tests of the reader: what our printer writes is read back, and damaged input never crashes it."""

import random
import re
from contextlib import suppress

import pytest
import sympy

import lemmata as lm
from lemmata import manuscript
from lemmata.language import matrices as m
from lemmata.language.matrices import GuardedValue
from lemmata.language.node import rewrite_tree
from lemmata.language.verdicts import Verdict
from lemmata.results import Result

n, p = lm.dims("n p")
SIZES = (n, p, sympy.S.One)
NAMES = {
    (n, n): ("A", r"\mathbf{K}_{uf}", r"Q^{*}", r"P_{k|k-1}^{-}"),
    (p, p): ("T", r"\hat{\Sigma}"),
    (n, p): ("X", r"X_{p}^{n}"),
    (p, n): (r"\tilde{Z}",),
    (n, 1): ("y", r"\boldsymbol{\mu}_{0}"),
    (p, 1): (r"\beta^{(t)}",),
    (1, n): ("w",),
    (1, p): (r"\bar{x}",),
}
SCALARS = (lm.scalar("a"), lm.scalar(r"\lambda", above=0), lm.scalar(r"\tau^{*}", above=0), n)
DECLARED = "".join(f"% lemmata: {', '.join(names)} : {r} x {c}\n" for (r, c), names in NAMES.items())
DECLARED += "% lemmata: a : scalar\n% lemmata: \\lambda, \\tau^* : scalar, positive\n"


def generated(draw, rows, cols, depth):
    def part(rows=rows, cols=cols):
        return generated(draw, rows, cols, depth - 1)

    inner, other = draw.choice(SIZES[:2]), draw.choice(SIZES)
    if rows == cols == 1:
        leaves = [*SCALARS, sympy.Integer(draw.randint(2, 12)), sympy.Rational(draw.choice([-3, 1, 5]), 4)]
        functions = (sympy.exp, sympy.log, sympy.sqrt, sympy.Abs, sympy.gamma, sympy.sin)
        forms = [
            lambda: draw.choice([lm.trace, lm.det, lm.eigmax, lm.eigmin, lm.rank])(part(inner, inner)),
            lambda: draw.choice(functions)(part()),
            lambda: part() ** draw.choice([2, -1, -2, sympy.Rational(-1, 2), n / 2, -SCALARS[0]]),
            lambda: part(inner, inner)[0, inner - 1],
        ]
    else:
        leaves = [lm.matrix(name, rows, cols) for name in NAMES[rows, cols]] * 3
        leaves += [lm.zeros(rows, cols), lm.ones(rows, cols)] + ([lm.eye(rows)] if rows == cols else [])
        forms = [lambda: part(cols, rows).T, lambda: lm.pinv(part(cols, rows))]
    if rows == cols != 1:
        forms += [
            lambda: part() ** draw.choice([-1, -1, 2, sympy.Rational(1, 2), sympy.Rational(-3, 2)]),
            lambda: draw.choice([lm.cholesky(part()), lm.diag(part(rows, 1))]),
            lambda: lm.blocks([[part(), part(rows, other)], [part(other, cols), part(other, other)]])[
                :rows, :cols
            ],
            lambda: lm.trace(lm.kron(part(), part(p, p))) * part(),
        ]
    forms += [
        lambda: part() + part(),
        lambda: part() - part(),
        lambda: -part(),
        lambda: part(rows, inner) * part(inner, cols),
        lambda: part(1, 1) * part(),
        lambda: part() / part(1, 1),
        lambda: lm.vec(part(rows, 1)) * part(1, cols) if rows != 1 else part(),
    ]
    return draw.choice(leaves) if depth <= 0 or draw.random() < 0.1 else draw.choice(forms)()


def as_printed(expr):
    """Forgets what print cannot show: how scalar factors associate, and which denominators were cancelled."""

    def split(matrix):
        return matrix.args if isinstance(matrix, m.ScalarMultiple) else (sympy.S.One, matrix)

    def scaled(factor, matrix):
        if matrix.shape == (1, 1):
            return m.as_matrix(sympy.expand_mul(factor * m.unwrap_scalar(matrix)))
        return matrix if factor == 1 else m.ScalarMultiple(factor, matrix)

    def rule(node):
        if isinstance(node, m.GuardedValue):
            return node.args[0]
        if isinstance(node, m.MatrixSum):
            return m.MatrixSum(
                *(term for each in node.args for term in m._flatten_operands(m.MatrixSum, each))
            )
        if isinstance(node, m.ScalarMultiple):
            factor, matrix = split(node.args[1])
            return scaled(sympy.expand_mul(node.args[0] * factor), matrix)
        if isinstance(node, m.MatrixProduct):
            factors, matrices = zip(*map(split, node.args), strict=True)
            factor, runs = sympy.Mul(*factors), [[]]
            for part in (part for each in matrices for part in m._flatten_operands(m.MatrixProduct, each)):
                if part.rows == 1:
                    runs.append([])
                runs[-1].append(part)
                if runs[-1][0].rows == part.cols == 1 and node.shape != (1, 1):
                    factor *= m.Entry(m.MatrixProduct(*runs.pop()))
            flat = [part for run in runs for part in run]
            return scaled(sympy.expand_mul(factor), m.MatrixProduct(*flat) if flat[1:] else flat[0])
        if isinstance(node, m.Entry):
            factor, matrix = split(node.args[0])
            return sympy.expand_mul(factor * m.unwrap_scalar(matrix))
        return sympy.expand_mul(node) if isinstance(node, sympy.Mul) else node

    return rewrite_tree(expr, rule)


def read_only(claim):
    return Result(claim.id, claim.file, claim.line, Verdict("computed"), True, text=claim.statement)


@pytest.mark.parametrize("seed", range(3))
def test_what_is_printed_is_read_back(tmp_path, seed):
    draw, statements = random.Random(seed), []
    while len(statements) < 100:
        with suppress(lm.StatementError):  # Such as the root of a negative number.
            expr = generated(draw, draw.choice(SIZES), draw.choice(SIZES), 3)
            # The guards that cancelled from a scalar are printed in words.
            expr = rewrite_tree(expr, lambda node: node.args[0] if isinstance(node, GuardedValue) else node)
            statements.append(lm.equal(expr, expr))
    path = tmp_path / "printed.tex"
    path.write_text(DECLARED + "".join(f"\\[ {lm.latex(each)} \\]\n" for each in statements))
    for statement, step in zip(statements, manuscript.read(path), strict=True):
        result = step.run(read_only)
        assert result.passed, f"{lm.latex(statement.args[0])}: {result.verdict}"
        assert as_printed(result.text) is as_printed(statement), lm.latex(statement.args[0])


PAPER = r"""\documentclass{article}
\newcommand{\form}[2][A]{#2^\top #1 #2} \def\inv{^{-1}} \DeclareMathOperator{\tra}{tr}
\begin{document}
% lemmata: A, \mathbf{K}_{uu} : n x n, positive definite
% lemmata: X : n x (p+1)
% lemmata: x : n x 1
% lemmata: \sigma^2 : scalar, positive
% lemmata: let R(b) = \form{b} + \|b\|_2^2
% lemmata: given n > p
\begin{align} \label{eq:one}
  W &:= A + XX' \sigma^{-2} && \text{(by definition)} \\
  W\inv &= A\inv - A\inv X \left( \sigma^2 I + X' A\inv X \right)\inv X' A\inv \\
  % lemmata: skip
  &\approx \begin{bmatrix} A & 0 \\ 0 & I_p \end{bmatrix}, \quad \log|W| \ge \frac{1}{2} \tra(A) \quad (3)
\end{align}
$$ R(x) = \underbrace{\form[\mathbf K_{uu}]{x}}_{q} + e^{-x'x/2} \quad \text{if } x = \mathbf{1} $$
\end{document}
"""
PIECES = re.findall(r"\\[a-zA-Z]+|\\.|% lemmata:|.", PAPER, re.DOTALL)
STRAY = [*"{}()[]|^_&$#%=<,.'0\\é\n", r"\input", r"\let", r"\over", r"\not", r"\sqrt", r"\left", "<!--", "`"]


def damaged(draw):
    pieces = list(PIECES)
    for _ in range(draw.randint(1, 4)):
        at = draw.randrange(len(pieces))
        new = draw.choice([[], [draw.choice(STRAY)], [draw.choice(PIECES)], pieces[at : at + 9] * 2])
        pieces[at : at + draw.choice([0, 1, 1, 5])] = new
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(3))
def test_damaged_input_gives_a_located_message(tmp_path, seed):
    draw, outcomes = random.Random(seed), set()
    for number in range(60):
        path = tmp_path / draw.choice(["damaged.tex", "damaged.tex", "damaged.md"])
        path.write_text(text := damaged(draw), encoding="utf-8")
        try:
            for step in manuscript.read(path):
                result = step.run(read_only)
                assert 1 <= result.line <= text.count("\n") + 1 and (result.passed or result.verdict.reason)
                outcomes.add(result.verdict.status)
            if number % 5 == 0:
                assert manuscript.declarations(path)
        except manuscript.ManuscriptError as error:
            assert re.match(re.escape(str(path)) + r":\d+: \S", str(error)), text
            outcomes.add("refused")
    assert outcomes >= {"computed", "unread", "error", "refused"}
