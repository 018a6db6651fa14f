"""Conditions and implications are assumed where the author assumes them, and swallow no result."""

# ruff: noqa: F401, F811 (the `results` fixture is imported)

import pytest
from test_manuscript import align, letters, results, says

from lemmata import manuscript


def get_checked_letters(found):
    return letters(found).replace("d", "")


@pytest.mark.parametrize(("right", "expected"), [("a", "+"), ("-a", "x")], ids=["true", "wrong"])
@pytest.mark.parametrize(
    "template",
    [
        r"EQ, \qquad a > 0",
        r"EQ, \; a \geq 0.",
        r"EQ \quad (a > 0)",
        r"EQ \qquad 0 < a < 1",
        r"EQ \quad \text{where } a > 0",
        r"EQ \quad \text{with} \quad a > 0",
        r"EQ \quad \text{for all } a > 0",
        r"EQ, \quad \forall a > 0",
        r"EQ \quad \forall\, a \in \mathbb{R}_{+}",
        r"EQ \quad \text{for } a \in [0, 1]",
        r"EQ, \quad a \in (0, \infty)",
        r"EQ \quad \text{for } a \in \{1, 2\}",
        r"EQ \quad \text{for } a = 1, 2",
        r"EQ \quad \text{for } a, b > 0",
        r"EQ \quad \text{if } a > 1 \text{ or } a = 0",
        r"EQ \quad \text{unless } a < 0",
        r"EQ \quad \text{if $a > 0$}",
        r"EQ \quad \mbox{(for \(a > 0\))}",
        r"EQ \quad \text{if a > 0}",
        r"EQ \quad \text{as long as } a > 0",
        r"EQ \quad \text{provided that } a > 0 \quad \text{(by Lemma 1)}",
        r"EQ \quad \text{if } a \text{ is positive}",
        r"EQ \quad \text{for any non-negative } a",
        r"EQ \quad \text{whenever $a$ is positive.}",
        r"EQ \Leftarrow a > 0",
        r"EQ \ (a > 0)",
        r"EQ \quad \text{(assuming } a > 0 \text{)}",
        r"EQ \text{ (valid for } a > 0)",
        r"EQ \quad \text{under the assumption that } a > 0",
        r"EQ \quad \text{for all } a \text{ such that } a > 0",
        r"EQ \quad \forall a \in \mathbb{R} : a > 0",
        r"EQ \quad \text{for } a \in ]0, 1[",
        r"EQ \quad \text{if } b > 0 \wedge a > 0",
        r"EQ, \quad a \text{ positive}",
        r"EQ \tag{for $a > 0$}",
        r"EQ \tag*{$a \ge 1$}",
        r"a > 0 \quad \longrightarrow \quad EQ",
        r"\text{if } a > 0, \quad EQ",
        r"\text{If } a > 0 \text{ then } EQ",
        r"\text{If $a > 0$, then } EQ",
        r"\text{if } a \text{ is positive, then } EQ",
        r"\text{for } a > 0: \quad EQ",
        r"\forall a > 0: EQ",
        r"\forall a > 0 \quad EQ",
        r"a > 0 \implies EQ",
        r"a > 0, \; b > 0 \quad \Longrightarrow \quad EQ",
        r"a > 0 \land b > 0 \Rightarrow EQ",
        r"a \in [1, 2] \Rightarrow EQ",
        r"a \text{ positive} \Rightarrow EQ",
        r"a > 1 \text{ or } a = 0 \Rightarrow EQ",
        r"a = b^2 \text{ implies } EQ",
        r"\begin{gathered} EQ \\ \text{if } a > 0 \end{gathered}",
        r"\begin{aligned} & EQ, \\ & \quad \text{where } a > 0 \end{aligned}",
        r"\begin{gathered} \text{if } a > 0 \text{ then} \\ EQ \end{gathered}",
        r"\begin{cases} EQ & \text{if } a > 0 \end{cases}",
        r"\begin{aligned} EQ && a > 0 \end{aligned}",
    ],
)
def test_condition_is_assumed(results, template, right, expected):
    found = results(r"\[" + template.replace("EQ", r"\sqrt{a^2} = " + right) + r"\] \[ \sqrt{a^2} = a \]")
    assert get_checked_letters(found) == expected + "x", "\n".join(map(str, found))


@pytest.mark.parametrize(("right", "expected"), [("B'A'", "+"), ("A'B'", "x")], ids=["true", "wrong"])
@pytest.mark.parametrize(
    "template",
    [
        r"|a| = a \quad \text{for } a > 0, \qquad EQ",
        r"|a| = a \quad \text{for } a > 0, \; EQ",
        r"|a| = a \quad \text{for } a > 0 \text{ and } EQ",
        r"|a| = a \quad \text{if } a > 0; \quad \text{hence } EQ",
        r"|a| = a \quad (a > 0), \qquad EQ",
        r"|a| = a \quad \text{where } a > 0 \quad \text{and} \quad EQ",
        r"A'' = A \quad \forall A, \qquad EQ",
        r"(A + B)' = A' + B' \quad \text{for } n > 1, \qquad EQ",
        r"(A + B)' = A' + B' \quad \text{for } n > 1 \quad \text{and} \quad EQ",
        r"a = a \quad \text{where } EQ",
        r"a = a \quad \text{(since $EQ$)}",
        r"a \overset{EQ}{=} a",
        r"a = a \quad \text{for the same reason} \quad EQ",
        r"\begin{gathered} a = a \\ \text{for the product:} \quad EQ \end{gathered}",
        r"\begin{gathered} a = a \\ \text{for all } A, B, \quad EQ \end{gathered}",
        r"a = a, \quad EQ \quad \text{for } i = 1, \dots, n",
        r"a = a, \quad EQ \quad \text{for all square matrices } A, B",
        r"a = a, \quad EQ \quad \text{for the same reason}",
        r"a = a, \quad EQ \quad \text{provided the inverses exist}",
        r"a = a, \quad EQ \quad \text{where $A$ is the transition matrix}",
        r"a = a, \quad EQ \quad \text{with probability } 1",
        r"a = a, \quad EQ \quad \text{for any two $n \times n$ matrices $A$, $B$ of the same size}",
        r"a = a, \quad EQ \quad (\text{by Lemma 2)}",
        r"a = a \quad \text{given} \quad EQ",
        r"a = a \quad \text{such that} \quad EQ",
        r"|a| = a \text{ for } a > 0, \text{ whereas } EQ",
        r"\begin{gathered} a = a \\ \text{Step 2)} \quad EQ \end{gathered}",
        r"\begin{gathered} a = a \\ \forall A, B: EQ \end{gathered}",
    ],
)
def test_result_beside_a_condition_is_checked(results, template, right, expected):
    found = results(r"\[" + template.replace("EQ", "(AB)' = " + right) + r"\]")
    assert get_checked_letters(found) == "+" + expected, "\n".join(map(str, found))


CASES = {
    # Conditions
    "each listed value": (
        r"\[ a^2 = a \text{ for } a = 1, -1 \] \[ a^2 = 1 \text{ for } a = \pm 1 \]",
        "xd+d",
    ),
    "interval's ends": (r"\[ a^2 < a, \quad a \in (0, 1) \] \[ a^2 < a, \quad a \in [0, 1) \]", "+dxd"),
    "list of names": (r"\[ |ab| = ab, \quad a, b > 0 \] \[ |ab| = ab, \quad a > 0 \]", "+dxd"),
    "bound on a sum": (r"\[ |a + b| = a + b, \quad a + b > 0 \]", "+d"),
    "two inequalities are two results": (r"\[ x'Ax \ge 0, \quad x'A'x \ge 0 \]", "xx"),
    "unrelated bound is a result": (r"\[ A'' = A, \quad a > 0 \]", "+x"),
    "bare equation is a result": (r"\[ AB = BA, \quad A = B \]", "xx"),
    "bracketed equation": (r"\[ AB = BA \quad (A = B) \]", "+d"),
    "reason is checked": (r"\[ |a| = a \quad \text{since } a > 0 \]", "xx"),
    "reason in its own letters": (r"\[ (AB)' = B'A' \quad \text{(using $(UV)' = V'U'$)} \]", "+u"),
    "several equations": (r"\[ (A + B)' = A + B \quad \text{if } A = A', \quad B = B' \]", "+dd"),
    "equation that is not needed": (r"\[ (A + B)' = A + B' \text{ if } A = A' \text{ and } B = B' \]", "+du"),
    "wrong result in the same symbols": (r"\[ |a| = a \text{ for } a > 0, \qquad |a| = -a \]", "+dx"),
    "where assumes": (r"\[ A'A = AA' \quad \text{where } A = A' \]", "+d"),
    "where defines": (r"\[ C' = C \quad \text{where } C = XX' \] \[ C = XX' \]", "+d+"),
    "where restates": (r"\[ C = 2A \] \[ Cx = Ax \quad \text{where } C = A \]", "dxx"),
    "two results share a bound": (r"\[ |a| = a, \quad |2a| = 2a \quad \text{for } a > 0 \]", "++d"),
    "bound after a chain": (align("|a| &= a", r"&= 2a - a, \qquad a > 0"), "++d"),
    "chain goes on past a bound": (r"\[ |a| = a, \quad a > 0 \] \[ = |2a| - a \]", "+d+"),
    "bound on an index": (says("z_t : n x 1") + r"\[ z_t = 2z_t, \quad t \ge 0 \]", "xd"),
    "bound on an undeclared name": (r"\[ a = 2a - a, \quad t \ge 0 \]", "+e"),
    "unrelated bound after a condition": (r"\[ |a| = a \text{ for } a > 0, \qquad S \prec 0 \]", "+dx"),
    "two bracketed cases": (r"\[ |a| = a \; (a > 0), \qquad |a| = a \; (a < 0) \]", "+dxd"),
    "order of two matrices": (
        r"\[ x'Sx \ge x'Ax, \quad S \succeq A \] \[ S + A = A + S, \quad S \succeq A \]",
        "+d+x",
    ),
    "nonzero vector": (r"\[ x'Sx > 0 \quad \forall x \ne 0 \] \[ x'Ax > 0 \quad \forall x \ne 0 \]", "+dxd"),
    "punctured space": (r"\[ x'Sx > 0 \quad \text{for } x \in \mathbb{R}^n \setminus \{0\} \]", "+d"),
    "open list of sizes": (
        r"\[ n^2 \ge 2n \text{ for } n = 2, 3, \dots \] \[ n^2 \ge 2n \text{ for } n = 1, 2, \dots \]",
        "+dxd",
    ),
    "limit": (r"\[ 1/n = 0 \quad \text{as } n \to \infty \]", "uu"),
    "symmetric": (r"\[ A' = A \text{ if $A$ is symmetric} \] \[ B' = B \text{ if $A$ is symmetric} \]", "+x"),
    "two symmetric matrices": (r"\[ (AB)' = BA \quad \text{for symmetric } A \text{ and } B \]", "+"),
    "commuting matrices": (r"\[ (A + B)(A - B) = A^2 - B^2 \text{ if $A$ and $B$ commute} \]", "+"),
    "definite matrix": (r"\[ x'Ax \ge 0, \quad A \succ 0 \] \[ x'Ax > 0, \quad A \succ 0 \]", "+dxd"),
    "condition in unknown words": (r"\[ X'X = I \quad \text{if the design is orthonormal} \]", "u"),
    "unknown words are not needed": (r"\[ A'' = A \quad \text{if the design is orthonormal} \]", "+"),
    "unread condition": (
        r"\[ A = A' \text{ if } \|A\|_1 = 0 \] \[ a = 2a \text{ if } \|A\|_1 = 0 \]",
        "uuxu",
    ),
    "existence": (r"\[ a^2 = a \quad \text{for some } a \]", "u"),
    "otherwise": (r"\[ |a| = a \text{ if } a > 0, \quad |a| = -a \text{ otherwise} \]", "+du"),
    "approximation": (r"\[ e^a = 1 + a \quad \text{approximately} \]", "u"),
    "definition by cases": (
        align(r"m &= a \quad \text{if } a > b", r"m &= b \quad \text{if } a \le b") + r"\[ 2m = 2a \]",
        "ddudu",
    ),
    "label by cases": (r"\[ f(a) = a \text{ if } a > 0 \] \[ f(a) = -a \text{ if } a < 0 \]", "udud"),
    "label under one condition": (r"\[ f(a) = a, \quad a > 0 \] \[ f(a) = -a, \quad a > 0 \]", "udxd"),
    "hypothesis under a condition": (says("given") + r"\[ a = b \text{ if } a > 0 \] \[ a = b \]", "udx"),
    "two hypotheses": (says("given") + r"\[ a = b, \quad a > 0 \] \[ b > 0 \]", "dd+"),
    # Implications
    "implication": (r"\[ Sx = y \implies x = S^{-1} y \] \[ Sx = y \implies x = Sy \]", "d+dx"),
    "premise does not last": (r"\[ Sx = y \implies x = S^{-1} y \] \[ Sx = y \]", "d+x"),
    "arrow starts a row": (align("Sx &= y", r"\Rightarrow x &= S^{-1} y", "&= S^{-2} S y"), "d++"),
    "arrow ends a row": (align(r"Sx &= y \Rightarrow", "x &= Sy"), "dx"),
    "arrow starts a display": (r"\[ Sx = y \] \[ \Rightarrow x = S^{-1} y \]", "d+"),
    "annotated arrow": (
        r"\[ Sx = y \overset{(2)}{\Longrightarrow} x = S^{-1} y \xRightarrow{2} x = y \]",
        "d+x",
    ),
    "one mistake in a chain of arrows": (r"\[ 2a = b \implies a = 2b \implies 2a = 4b \]", "dx+"),
    "mistake that is put right": (r"\[ 2a = b \implies a = 2b \implies a = b/2 \]", "dx+"),
    "derivation before an arrow": (align("2A &= 3A", "&= A + 2A", r"\Rightarrow a &= a"), "x++"),
    "equation to solve": (r"\[ \nabla f = 2Sx - 2y = 0 \implies x = S^{-1} y \]", "ud+"),
    "unread premise": (r"\[ \nabla f(x) = 0 \implies Sx = y \implies x = Sy \]", "uux"),
    "premise that is not needed": (r"\[ AB = BA \implies A'' = A \]", "u+"),
    "result before a premise": (r"\[ AB = BA, \qquad Sx = y \implies x = S^{-1} y \]", "xd+"),
    "two premises": (r"\[ A = A', \quad B = B' \implies (AB)' = BA \]", "dd+"),
    "braced premises": (r"\[ \begin{cases} a + b = 3 \\ a - b = 1 \end{cases} \implies a = 2 \]", "dd+"),
    "braced conclusions": (r"\[ a = 2 \implies \begin{cases} 2a = 4 \\ 3a = 5 \end{cases} \]", "d+x"),
    "two implications": (r"\[ a = 1 \implies 2a = 2, \qquad a = 2 \implies 2a = 2 \]", "d+dx"),
    "choice of conclusions": (r"\[ a^2 = 1 \implies a = 1 \text{ or } a = -1 \]", "duu"),
    "restated definition is no premise": (r"\[ z = X'y \] \[ z = 2X'y \implies Xz = 2XX'y \]", "dx+"),
    "equivalence with words": (r"\[ A' = A \iff A \text{ is symmetric} \]", "+u"),
    "plain arrow": (r"\[ Sx = y \rightarrow x = S^{-1} y \] \[ Sx = y \to x = Sy \]", "d+dx"),
    "arrow to a limit": (r"\[ 1/n = 2/n \to 0 = 0a \]", "xu+"),
    "therefore assumes nothing": (r"\[ AB = BA \quad \therefore \quad 2AB = 2BA \]", "xx"),
    "given premise": (says("given") + r"\[ Sx = y \implies x = Sy \] \[ x = S^{-1} y \]", "dx+"),
    "only if": (r"\[ a > 1 \text{ only if } a > 0 \] \[ a > 0 \text{ only if } a > 1 \]", "d+dx"),
    "equivalence": (r"\[ Sx = y \iff x = S^{-1} y \]", "++"),
    "false converse": (
        r"\[ a > 1 \Leftrightarrow a > 0 \] \[ a^2 > 0 \text{ if and only if } a > 0 \]",
        "x++x",
    ),
    "equivalence under a condition": (r"\[ ab > 0 \iff b > 0 \quad \text{for } a > 0 \]", "++d"),
    "chain of equivalences": (r"\[ a > 1 \iff 2a > 2 \iff a > 0 \]", "+x+"),
}


@pytest.mark.parametrize("name", CASES)
def test_each_sign_has_the_expected_status(results, name):
    text, expected = CASES[name]
    found = results(text)
    assert letters(found) == expected, "\n".join(map(str, found))


@pytest.mark.parametrize("name", ["two premises", "result before a premise", "mistake that is put right"])
def test_order_of_running_does_not_matter(results, name):
    assert results(CASES[name][0], order=-1) == results(CASES[name][0])


def test_result_lists_its_condition(results):
    (result,) = results(r"\[ |a| = a \quad \text{if $a$ is positive} \]")
    assert result.passed and result.given == ("a > 0",)


def test_comment_cannot_give_a_choice(results):
    with pytest.raises(manuscript.ManuscriptError, match='"or" is not read'):
        results(says(r"given a > 0 \text{ or } b > 0"))
