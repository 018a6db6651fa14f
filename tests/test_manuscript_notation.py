"""Each habit of notation is read as the expression that it means, and what is ambiguous is not read."""

import pytest

from lemmata import manuscript
from lemmata.language.verdicts import Verdict
from lemmata.results import Result

DECLARED = r"""
\newcommand{\T}{^\mathsf{T}} \newcommand{\inv}[1]{{#1}^{-1}} \def\half{\tfrac12}
\newcommand{\form}[2][A]{#2\T #1 #2}
\renewcommand{\vector}[1]{\boldsymbol{#1}} \renewcommand\matrix[1]{\mathbf #1}
\DeclareMathOperator*{\Trace}{Tr} \DeclarePairedDelimiter{\length}{\lVert}{\rVert}
\let\oldhat\hat \renewcommand{\hat}[1]{\oldhat{\mathbf{#1}}} \def\pair(#1,#2){#1\T #2}
% lemmata: A, B, \mathbf{K}, P, P^-, Q^*, T, K_{uf}, K_{fu}, P_{n|n-1}, \Sigma^{(t)}, k(X, X) : n x n
% lemmata: X : n x p
% lemmata: x, y, \mathbf{x}, \hat{x}_k, \bar y, x_{\text{new}}, \vector\mu, x^k, \Delta x : n x 1
% lemmata: a, b, SSE : scalar
% lemmata: \sigma^2, \lambda : scalar, positive
% lemmata: let R(v) = v' A v
"""


def read_only(claim):
    return Result(
        claim.id, claim.file, claim.line, Verdict("computed"), True, text=str(claim.statement.args[1])
    )


@pytest.fixture
def side(tmp_path):
    def result(text, left=None):
        path = tmp_path / "paper.tex"
        path.write_text(f"{DECLARED}\\[ {left or text} = {text} \\]", encoding="utf-8")
        (step,) = manuscript.read(path)
        return step.run(read_only)

    return result


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((rf"A{mark}", "A'") for mark in ("'", "^T", r"\T", r"^\top", r"^\intercal", r"^{\prime}", "^t")),
        *((rf"A^{mark}", "A'") for mark in (r"\mathrm{T}", r"{\rm T}", r"{\text{T}}", r"{\!\top}", "⊤")),
        (r"A^{-\top}", "(A^-1)'"),
        (r"A'^{-1}", "(A')^-1"),
        (r"{A^T}^{-1}", "(A')^-1"),
        (r"\inv{A}\T", "(A^-1)'"),
        (r"A^{-\frac{1}{2}} A^{1/2} \sqrt{B}", "A^(-1/2) A^(1/2) B^(1/2)"),
        (r"A^{T^{-1}} A^{{-1}^T}", "(A')^-1 (A^-1)'"),
        (r"\mathbf{11}^T + A", "ones(n, 1) ones(n, 1)' + A"),
        (r"SSE^2 / n", "SSE^2/n"),
        (r"\sqrt[4]{\lambda} A^+", r"\lambda^(1/4) A^+"),
        (r"\mbox{\boldmath $K$}^T \mbox{$\mathbf K$} \text{\bf x}", r"\mathbf{K}' \mathbf{K} \mathbf{x}"),
        (r"\,\textup{\textrm{tr}}(A)", "tr(A)"),
        (r"\begin{bmatrix} a \\ 0 \\ 0 \end{bmatrix}", "[[a], [zeros(1, 1)], [zeros(1, 1)]]"),
        (r"(x^T y)^T", "x' y"),
        (r"\Delta x' \Delta x", r"\Delta x' \Delta x"),
        (r"T^T T", "T' T"),
        (r"\mathbf K \matrix{K} {\bf K} \bm{K}", r"\mathbf{K} \mathbf{K} \mathbf{K} \mathbf{K}"),
        (r"\mathbf{KK}^\top", r"\mathbf{K} \mathbf{K}'"),
        (r"\mathbf{x^T K} x", r"\mathbf{x}' \mathbf{K} x"),
        (r"K_{uf} - K_{fu}", "K_{uf} - K_{fu}"),
        (r"P_{n \mid n-1}^{-1}", "P_{n|n-1}^-1"),
        (r"Q^{*-1} Q^{\ast T}", "{Q^{*}}^-1 {Q^{*}}'"),
        (r"P^{-\mathsf{T}} P^{-1} P^-", "{P^{-}}' P^-1 P^{-}"),
        (r"\Sigma^{(t)-1} \Sigma^{(t)\top}", r"{\Sigma^{(t)}}^-1 {\Sigma^{(t)}}'"),
        (
            r"\mathbf{\oldhat x_k} - \overline{y} + x_\mathrm{new}",
            r"\hat{\mathbf{x}}_{k} - \bar{y} + x_{new}",
        ),
        (r"k(X,X)^{-1} \bm μ", r"k(X,X)^-1 \boldsymbol{\mu}"),
        (r"\left[ A + \bigl\{ B - A \bigr\} \right] \cdot x", "(A + B - A) x"),
        (r"X'X + \lambda I", r"X' X + \lambda I(p)"),
        (r"X (\mathbf{I} + X'X) X' + I", "X (I(p) + X' X) X' + I(n)"),
        (r"I_{n \times n} + \mathbb{I}_n", "I(n) + I(n)"),
        (r"A + I x'x", "A + (x' x) I(n)"),
        (r"\mathbf{1}' x", "ones(n, 1)' x"),
        (r"A \sigma^{-2}", r"(1/\sigma^{2}) A"),
        (r"\frac{xx'}{1 + \form{x}}", "(1/(x' A x + 1)) x x'"),
        (r"\half \form[B]{y}", "(y' B y)/2"),
        (r"x'Ax / x'x", "(x' A x)/(x' x)"),
        (r"1/2\, x'x", "(x' x)/2"),
        (r"{a \over b} x + 0.25 y", "(a/b) x + (1/4) y"),
        (r"\pair(x,y)", "x' y"),
        (r"2x \cdot Ay", "(2 x)' A y"),
        (r"a^\top I_{nn} + \\ + A", "a I(n) + A"),
        (r"\langle x, y \rangle", "x' y"),
        *((f"{name}(A)", "tr(A)") for name in (r"\tr", r"\mathrm{tr}", r"\mbox{trace}", r"\Trace", "tr")),
        (r"\operatorname{tr} AB", "tr(A B)"),
        (r"\tr(A) B", "tr(A) B"),
        (r"\det(A)^2 |B|", "det(A)^2*det(B)"),
        (r"\log\det A + \ln \left| B \right|", "log(det(A)) + log(det(B))"),
        (r"|A||B|", "det(A)*det(B)"),
        (r"|a| + \lvert x'y \rvert", "Abs(a) + Abs(x' y)"),
        (r"\big| |A| \big|", "Abs(det(A))"),
        *(
            (norm, "x' x")
            for norm in (r"\|x\|^2", "||x||_2^2", r"\length*{x}^2", r"\left|\left|x\right|\right|^2")
        ),
        (r"\|X\|_F^2", "tr(X' X)"),
        (r"\|x\|_{A^{-1}}^2", "x' A^-1 x"),
        (r"e^{-a} \log 2\pi", "exp(-a)*log(2*pi)"),
        (r"R(x - y)", "(x - y)' A (x - y)"),
        (r"\begin{pmatrix} A & 0 \\ X' & I \end{pmatrix}", "[[A, zeros(n, p)], [X', I(p)]]"),
        (r"\left[\begin{array}{c|c} A & x \\ \hline y' & 1 \end{array}\right]", "[[A, x], [y', 1]]"),
        (r"\begin{vmatrix} a & b \\ b & a \\ \end{vmatrix}", "det([[a, b], [b, a]])"),
        (r"\begin{bmatrix}[c|c] A & x \end{bmatrix}", "[[A, x]]"),
        (r"A B \otimes X", "kron((A B), X)"),
        (r"[A]_{1,2:n}", "A[0, 1:n]"),
        (r"\underbrace{(A + B)}_{C} \textcolor{red}{x} \;\,\! \nonumber", "(A + B) x"),
        (r"\require{cancel} A", "A"),
        (r"-1 / (x'x)", "-1/(x' x)"),
        (r"-\frac{2a}{x'Ax}", "-2*a/(x' A x)"),
        (r"-\frac{x'y}{x'x}", "-(x' y)/(x' x)"),
        (r"\boxed{\displaystyle A} \phantom{B}", "A"),
    ],
)
def test_a_habit_is_read_as_meant(side, written, meant):
    result = side(written)
    assert (result.verdict.reason, result.text) == ("", meant)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (r"\int x \, dx", r"\int"),
        (r"\sum_{i=1}^n x_i", r"\sum"),
        (r"\frac{\partial a}{\partial b}", r"\partial"),
        (r"\frac{d a}{d b}", "applied"),
        (r"f(x)", "applied"),
        (r"p(x \mid y)", "applied"),
        (r"\mathbb{E}\, x", "applied"),
        (r"\mathrm{Var}(x)", "Var"),
        (r"a(x)", "product or a function"),
        (r"A(b)", "product or a function"),
        (r"a + \text{const}", "const"),
        (r"a / 2 b", "two ways"),
        (r"\log a / b", "two ways"),
        (r"\tr(A)^{-1}", "two ways"),
        (r"\log(2\pi)^{n/2}", "two ways"),
        (r"\tr(AB)^2", "two ways"),
        (r"\exp(a - b)^2", "two ways"),
        (r"[A^{-1}]_{22}", "an entry or a block"),
        (r"\left[\begin{bmatrix} A & x \\ y' & 1 \end{bmatrix}\right]_{1,1}", "an entry or a block"),
        (r"\det A B", "where the argument"),
        (r"\|A\|", "several meanings"),
        (r"|x|", "several meanings"),
        (r"A^\dagger", "several meanings"),
        (r"\|x\|_1", "norm"),
        (r"A^n", "power"),
        (r"A \text{ times the matrix } B", "times the matrix"),
        (r"A . A", "not expected"),
        (r"\mathbf{25} A", "not read"),
        (r"(2\pi)^{-T} A", "may be a power"),
        (r"|A|^T A", "may be a power"),
        (r"I(a) A", "product or a function"),
        (r"a' A", "prime"),
        (r"\exp(A)", "of a matrix"),
        (r"A \odot B", r"\odot"),
        (r"[A \quad B]", "wide space"),
        (r"\widehat{Ax}", r"\hat"),
        (r"\begin{cases} a & b = 0 \\ b & b > 0 \end{cases}", "cases"),
        (r"\mystery A", r"\mystery"),
        ("A \ufffd", "is not read"),
    ],
)
def test_what_is_ambiguous_or_unknown_is_unread_with_its_cause(side, written, cause):
    verdict = side(written, left="A A").verdict
    assert verdict.status == "unread" and cause in verdict.reason


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (r"A + C", "C is not declared"),
        (r"(A + B", "not closed"),
        (r"A + \mathbf{B}", "did you mean B?"),
        (r"A + K_{ff}", "K_{ff} is not declared"),
        (r"A + A^*", "A^{*} is not declared"),
        (r"x^{k-1} x'", "x^{k-1} is not declared"),
        (r"A + P^+", "P^{+} is not declared"),
        (r"A + X", "(n x p)"),
        (r"A + a", "cannot add"),
        (r"X A", "cannot multiply"),
        (r"X^{-1}", "square"),
        (r"X'X", "cannot compare"),
        (r"\frac{A}{B}", "cannot divide"),
        (r"\frac{A}{a - a}", "divides by zero"),
        (r"A + I_q", "q is not declared"),
        (r"A + I_p", "cannot add"),
        (r"R(x, y) A", "arguments"),
        (r"A^{65}", "64 at most"),
    ],
)
def test_a_slip_of_the_pen_is_an_error(side, written, cause):
    verdict = side(written, left="A A").verdict
    assert verdict.status == "error" and cause in verdict.reason
