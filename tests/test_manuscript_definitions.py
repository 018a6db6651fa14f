"""A typo is no definition, a label survives what does not concern it, and no size is chosen to pass."""

# ruff: noqa: F401, F811 (the `results` fixture is imported)

import pytest
from test_manuscript import align, letters, results, says

from lemmata import manuscript

HAT = r"\[ H = X (X'X)^{-1} X' \]"
CASES = {
    # Misspelt names
    "font": (r"\[ \hat\beta = X'y \] \[ \hat{\boldsymbol\beta} = 2X'y \] \[ \hat\beta = X'y \]", "de+"),
    "font of a declared name": (r"\[ \mathbf{A} = 2B \] \[ 2B = \mathcal{S} \]", "ee"),
    "variant letter": (r"\[ \epsilon = y - x \] \[ \varepsilon = y + x \]", "de"),
    "case": (HAT + r"\[ H H = h \] \[ \tr(I_p) = P \]", "dee"),
    "case of a subscript": (r"\[ S_N = 2S \] \[ S_n = 3S \]", "de"),
    "case of a Greek letter": (r"\[ \Lambda = 2S \] \[ \lambda = 3S \]", "de"),
    "matrix beside a size": (r"\[ P = X (X'X)^{-1} X' \] \[ P P = P \] \[ s = y'Sy \]", "d+d"),
    "defining sign allows it": (r"\[ \mathbf{A} := 2B \] \[ \mathbf{A} = B + B \]", "d+"),
    "dot in a subscript": (r"\[ C_{12} = A \] \[ C_{1.2} = B \]", "dd"),
    "misspelt name blames one line": (r"\[ \mathbf{A} = 2B = B + B \] \[ \mathbf{A}' = 2B' \]", "e+u"),
    # Constants
    "O": (HAT + r"\[ H X = O \] \[ (I - H) X = O \] \[ X - X = \mathbf{O}_{n \times p} \]", "dx++"),
    "O of a wrong size": (r"\[ X - X = O_{p \times n} \]", "e"),
    "arrow over zero": (r"\[ x - x = \vec{0} \] \[ x = \vec{0} \]", "+x"),
    "constant in another font": (r"\[ AB = \mathcal{I} \] \[ \mathcal{I} = X'X \]", "ed"),
    "declared O": (says("O : n x n, orthogonal") + r"\[ O'O = I \]", "+"),
    "order of magnitude": (r"\[ a = O(n) \]", "u"),
    "Id": (r"\[ A = \mathrm{Id} \] \[ A = Id \] \[ A = \operatorname{id} \] \[ \text{Id}_n = A \]", "xxxx"),
    "true Id": (r"\[ S S^{-1} = \mathrm{Id} \] \[ S S^{-1} = Id_n \]", "++"),
    "zero with two sizes": (r"\[ X - X = 0_{np} \] \[ A - A = 0_{nn} \] \[ X - X = 0_{pn} \]", "++e"),
    "zero with a product": (r"\[ \operatorname{vec}(X - X) = 0_{np} \]", "+"),
    # Defining signs between known sides
    "by definition": (HAT + r"\[ H y \overset{\text{def}}{=} X X' y \] \[ H X \stackrel{def}{=} X \]", "dx+"),
    "by definition of a name": (HAT + r"\[ H \overset{def}{=} X X' \] \[ H \eqdef X (X'X)^{-1} X' \]", "dx+"),
    "by definition of a new name": (
        r"\[ C \overset{\mathrm{def}}{=} 2A \] \[ f(x) \overset{def}{=} x'x \]",
        "dd",
    ),
    "no name to define": (r"\[ AB := BA \] \[ (AB)' \triangleq B'A' \] \[ A(x + y) := Ax \]", "x+x"),
    "name on the far side": (HAT + r"\[ H y \triangleq y \] \[ X X' := H \] \[ 2B \triangleq A \]", "dxxd"),
    "trace": (HAT + r"\[ \operatorname{tr}(H) := p \] \[ \operatorname{tr}(A) = p \]", "d+x"),
    "other functions": (r"\[ \det(A) := 1 \] \[ tr(A) \triangleq n \] \[ \lambda_{\max}(S) := 1 \]", "xxx"),
    # Brackets
    "stray closing bracket": (r"\[ A (A + B) = A A + A B) \]", "e"),
    "stray opening bracket": (r"\[ (A (A + B) = A A + A B \]", "e"),
    "brackets of two kinds": (r"\[ A [A + B) = A A + A B \]", "e"),
    "stray bracket in a fraction": (r"\[ a = \frac{(2a}{2} \]", "e"),
    "stray bracket beside unread notation": (r"\[ a = \int (a \, db \]", "e"),
    "stray bracket in a definition": (r"\[ C = (A + B \]", "e"),
    "stray bracket blames one line": (align("2A &= (A + A", "&= 3A - A", "&= 2A"), "e++"),
    "bracket over two rows": (align(r"A (x + y) &= A \left( x \right.", r"& \left. + y \right)"), "+"),
    "stray bracket beside an unchecked sign": (r"\[ x \sim N(0, S \]", "e"),
    "open norm": (r"\[ x'x = \|x \]", "e"),
    "interval": (r"\[ a = \mathbb{1}_{[0, 1)}(b) \]", "u"),
    "piecewise brace": (
        r"\[ |a| = \left\{ \begin{array}{ll} a & a > 0 \\ -a & a \le 0 \end{array} \right. \]",
        "u",
    ),
    "spaced sign in brackets": (r"\[ P(a \quad \le \quad b) = 1 \]", "u"),
    "numbered item": (r"\[ a) \quad A = A \] \[ 2) \quad A = B \]", "+x"),
    # Labels
    "label and another declaration": (r"\[ f(x) = x'x \]" + says("A : p x p") + r"\[ f(x) = 2x'x \]", "ux"),
    "label and its own declaration": (r"\[ f(x) = x'Ax \]" + says("A : n x n") + r"\[ f(x) = x'x \]", "uu"),
    "label and a skip": (r"\[ f(x) = x'x \]" + says("skip") + r"\[ f(x) = 7 \] \[ f(x) = \|x\|^2 \]", "us+"),
    # Sizes
    "size against a sum": (HAT + r"\[ \tr(I) - \tr(H) = 0 \] \[ \tr(I) - \tr(H) = n - p \]", "du+"),
    "size against the other side": (HAT + r"\[ \tr(H) = \tr(I) \] \[ \tr(H) = \tr(I) = p \]", "du++"),
    "size against the next side": (HAT + r"\[ \tr(H) = \tr(I) = n \]", "dux"),
    "size against a product": (r"\[ |aI| |S| = a^p |S| \] \[ |aI| |S| = a^n |S| \]", "u+"),
    "size against a vector": (
        r"\[ |2I| + y'y = 2^p + y'y \] \[ |2I| + y'y = 2^n + y'y \]",
        "u+",
    ),
    "size against the chain": (HAT + r"\[ \tr(I - H) - n + 2p = p = \tr(I) \]", "d+u"),
    "size from the chain": (HAT + r"\[ \tr(I - H) = \tr(I) - \tr(H) = n - p \]", "d++"),
    "size in a repeated left side": (align(r"\tr(I) &= n", r"\tr(I) &= p", r"\tr(I) &= 2n - n"), "+x+"),
    "size of a vector of ones": (r"\[ \mathbf{1}'\mathbf{1} + y'y = p + y'y \]", "u"),
}


@pytest.mark.parametrize("name", CASES)
def test_each_sign_has_the_expected_status(results, name):
    text, expected = CASES[name]
    found = results(text)
    assert letters(found) == expected, "\n".join(map(str, found))


def test_misspelt_name_is_reported_with_the_known_one(results):
    (result,) = results(r"\[ \mathbf{A} = 2B \]")
    assert "did you mean A?" in result.verdict.reason and ":=" in result.verdict.reason


def test_size_conflict_names_both_sizes(results):
    _, result = results(HAT + r"\[ \tr(I) - \tr(H) = 0 \]")
    assert "I has size p" in result.verdict.reason and "suggest n" in result.verdict.reason


@pytest.mark.parametrize("comment", [r"let \tr(A) = n", r"let \det(A) = 1", r"let \mathrm{tr} = n"])
def test_comment_cannot_redefine_a_function(results, comment):
    with pytest.raises(manuscript.ManuscriptError, match="cannot be redefined"):
        results(says(comment))
