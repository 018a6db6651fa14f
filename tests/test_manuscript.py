"""Manuscripts from file to results: chains, definitions, comments, blame, formats and limits."""

import time

import pytest

from lemmata import manuscript
from lemmata.runner import Runner

HEAD = r"""% lemmata: A, B : n x n
% lemmata: S : n x n, positive definite
% lemmata: X : n x p
% lemmata: x, y : n x 1
% lemmata: a, b : scalar
"""
#: One letter for each status; both ways to pass are "+".
LETTERS = {"proved": "+", "computed": "+", "refuted": "x", "error": "e", "undecided": "?"}


@pytest.fixture
def results(tmp_path):
    def run(text, name="paper.tex", head=HEAD, order=1):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else (head + text).encode())
        judge = Runner().result
        return [step.run(judge) for step in manuscript.read(path)[::order]][::order]

    return run


def letters(results):
    return "".join(LETTERS.get(each.verdict.status, each.verdict.status[0]) for each in results)


def align(*rows):
    return "\\begin{align}\n" + " \\\\\n".join(rows) + "\n\\end{align}\n"


def says(comment):
    return f"\n% lemmata: {comment}\n"


CASES = {
    # Layout
    "eqnarray": (r"\begin{eqnarray*} (AB)' &=& B'A' \\ &=& (B')(A') \end{eqnarray*}", "++"),
    "head on its own row": (align(r"& A(x + y)", r"&\quad = Ax", r"&\qquad + Ay"), "+"),
    "row ends in an operator": (align(r"A(x - y) &= Ax -", "& Ay"), "+"),
    "row starts with a minus": (align(r"A(x - y) &= Ax", "& - Ay", "&= Ax - Ay"), "++"),
    "equation starts with a minus": (align(r"A + A &= 2A", "-B - B &= -2B"), "++"),
    "product over two rows": (align(r"(AB)' &= B'", r"&\quad A'", r"&= (AB)'"), "++"),
    "two heads": (align("&(AB)'", "&= B'A'", "&(x'y)'", "&= y'x"), "++"),
    "multline": (r"\begin{multline} A(x + y) \\ - Ay \\ = Ax \end{multline}", "+"),
    "two columns": (align("A+A &= 2A & x+x &= 2x", "&= 3A-A & &= 3x-x"), "++++"),
    "two on a row": (r"\[ A'' = A, \quad x'y = y'x \qquad \text{and} \qquad 2a = a + a. \]", "+++"),
    "next display": (r"\[ (AB)' \] is \[ = B'A' \] or $$ \phantom{(AB)'} = B'A' $$ \[ + 0A \]", "++"),
    "brace around a system": (r"\[ \left\{ \begin{array}{l} A'' = A \\ x'' = x \end{array} \right. \]", "++"),
    "intertext": (align("2A &= A + A", r"\intertext{and, as $a = b$,} &= 3A - A"), "++"),
    "typed number": (
        r"\[ 2A = A + A \quad (5.9) \] \[ 2A = A + A \tag{$*$} \] $$ 2a = a + a \eqno(3) $$",
        "+++",
    ),
    "remarks": (
        align(r"2A &= A + A && \text{(by Lemma 2)}", r"&= 3A - A \quad (\text{as } S = S')", "&= 2A"),
        "++++",
    ),
    "marked signs": (r"\[ 2A \overset{(1)}{=} A + A \stackrel{d}{=} 2A \approx B \ne A \]", "+uuu"),
    "row spacing": (align(r"2A &= A + A \\[2pt] [A + B] &= B + A"), "++"),
    "square brackets are no option": (
        align("[b] a &= a") + align("a &= a", "[2 \\pi]") + r"\[ \begin{aligned}[b] a &= a \end{aligned} \]",
        "xx+",
    ),
    "membership is no step": (r"\[ 2x = x + x \in \mathbb{R}^n \]", "+"),
    "sign in brackets is no step": (r"\[ P(a = b) = 1 \]", "u"),
    "bracket left open hides no sign": (align("2A &= (A + A", "&= A + A)", "&= 2A"), "ee+"),
    "a stop cuts nothing off": (r"\[ A . B = B \] \[ A = A . B \]", "uu"),
    "implication": (r"\[ 2A = A + A \Rightarrow A = 3A - A \]", "+x"),
    "a space cuts nothing off": (
        r"\[ A \quad B = B \] \[ (1) \quad B = B \;(5.9) \] \[ H_0: \quad B = B \]",
        "u++",
    ),
    "a list is not its first item": (r"\[ i = 1, \dots, n \]", "u"),
    "condition": (r"\[ AB = B'A \quad \text{if } A = B' \] \[ AB = B'A \]", "xdx"),
    "condition on its row only": (r"\[ A = A' \quad \text{if } A = S \] \[ A' = A \]", "+dx"),
    "condition on a later row": (
        align("(A + B)^2 &= A^2 + 2AB + B^2", r"&= 4A^2 \quad \text{if } A = B", "&= 4B^2"),
        "x++d",
    ),
    "a constraint is counted": (r"\[ \min x'x \quad \text{subject to } Ax = y \] \[ Ax = y \]", "dx"),
    "two conditions": (r"\[ |ab| = ab \quad \text{if } a \ge 0 \text{ and } b \ge 0 \]", "+dd"),
    "a choice of conditions": (r"\[ a = 0 \quad \text{if } a \ge 0 \text{ or } a \le 0 \]", "xdd"),
    "a second case": (r"\[ a = b \quad \text{for } a = b \text{ and for } a = 2b \]", "xdd"),
    "a denied condition": (r"\[ a = b \quad \text{if not } a = b \]", "xd"),
    "two cases on a row": (
        r"\[ |a| = a \text{ if } a \ge 0, \quad |a| = a \text{ if } a \le 0 \]",
        "+dxd",
    ),
    "a term in words is no remark": (
        r"\[ a = a \quad \text{+ const} \] \[ a = a \text{ plus a bias} \]"
        r"\[ a = a \quad \text{(up to sign)} \]",
        "uuu",
    ),
    "a factor in words is no remark": (
        r"\[ a = a \, \text{mean square} \] \[ a = a \, (\text{sum of squares}) \]"
        + align("a &= a", r"& \quad \mathrm{SSE}")
        + align("a &= a", r"& \quad (b + \text{bias})")
        + align("a &= a", r"& \quad [\mathrm{var}(x) - 1]"),
        "uuuuu",
    ),
    "remarks that stand close": (
        r"\[ a = a \text{ using Lemma 1} \] \[ a = a \text{ (trace trick)} \]"
        r"\[ a = a \, (\text{by Lemma 1}) \]"
        r"\[ a = a \quad (S \text{ is symmetric}) \]",
        "++++",
    ),
    "a function is no title": (align(r"\mathrm{Var} & [a] = a", r"\text{Bias} \quad & a = a"), "u+"),
    "a factor is no typed number": (r"\[ a = a \, (1.5) \] \[ 2 \quad a = a \]", "xu"),
    "a stray comma cuts no term off": (align("a &= a,", r"& \quad - b"), "x"),
    "a denied order is counted": (r"\[ S \gneq S \] \[ a \nless a \]", "uu"),
    "inline is left alone": (r"$A = B$$B = A$ and \( A = B \) % $$ A = B $$", ""),
    "verbatim": (r"\begin{verbatim} $$ A = B $$ \end{verbatim} \verb|$$| \iffalse \[ A = B \] \fi", ""),
    "a macro that reads up to a brace": (
        r"\def\fig#1#{} \fig[wide]{plot} \[ A = A'' \] \[ A = A \fig{} \]",
        "+u",
    ),
    "own environments": (
        r"\def\be{\begin{equation}}\def\ee{\end{equation}}\newenvironment{eqs}{\begin{align}}{\end{align}}"
        r"\be A = B \ee \begin{eqs} A &= A'' \end{eqs}",
        "x+",
    ),
    # Meaning
    "letters do not commute": (r"\[ AB = BA \]", "x"),
    "strict is not weak": (
        r"\[ x'x \ge 0 \] \[ x'x > 0 \] \[ 0 \prec S \preceq S + xx' \] \[ S < S \]",
        "+x++x",
    ),
    "bars on a scalar": (r"\[ |x'y| = x'y \] \[ |-A| = (-1)^n |A| \]", "x+"),
    "a cancelled root still has to exist": (r"\[ \sqrt{a}^2 = a \] \[ e^{\log a} = a \]", "xx"),
    "a cancelled denominator is not zero": (r"\[ \frac{x'y - y'x}{x'y - y'x} = 1 \]", "?"),
    "size that no shape fixes": (r"\[ |2I| = 2^p \] \[ \tr(I) \tr(X'X) = n \tr(XX') \]", "++"),
    "one I has one size": (r"\[ n + 0\tr(X'X) = \tr(I) = p \]", "+x"),
    "zero takes any shape": (r"\[ X - X = 0 = \mathbf{0} = 0 X \]", "+++"),
    # Definitions
    "definition, then use": (r"\[ W = XX' \] \[ W' = W \] \[ W = X X' + I \]", "d+x"),
    "name on the right": (r"\[ XX' \equiv W \] \[ A + B =: C \] \[ C - B = A \] \[ W' \equiv W \]", "dd++"),
    "any order": (align("C &= D + E", "D &= 2E", "E &= A") + r"\[ C = 3A \]", "ddd+"),
    "defined again": (r"\[ C := A \] \[ D = 2C \] \[ C := C + B \] \[ C - B = D/2 \] \[ C = A \]", "ddd+x"),
    "declared, then defined": (
        says("let C = 2A") + r"\[ A \triangleq XX' \] \[ C' = C \] \[ B := X \]",
        "d+e",
    ),
    "a size is defined": (says("let p = 2n") + r"\[ \tr(I + X'X) = 2n + \tr(XX') \]", "+"),
    "declared is not defined": (r"\[ A = XX' \]", "x"),
    "inverse": (says("let C^{-1} = S + I") + r"\[ C (S + I) = I \] \[ D^{-1} = S \]", "+e"),
    "inverse by equiv": (r"\[ C^{-1} \equiv S \] \[ C S = I \] \[ A^{-1} \equiv A \]", "d+x"),
    "size from the use": (r"\[ R = a I \] \[ X R = R X \]", "d+"),
    "function": (r"\[ f(x) := x'Sx \] \[ f(2y) = 4 f(y) \] \[ f(x + y) = f(x) + f(y) \]", "d+x"),
    "a function defined again": (r"\[ f(x) := x'x \] \[ f(x) := \int x \] \[ f(y) = y'y \]", "duu"),
    "a parameter inside another name": (
        r"\[ r = y - Ax \] \[ L(x) := r'r \] \[ L(x) = \|y - Ax\|^2 \] \[ L(2x) = L(x) \]",
        "dd+u",
    ),
    "a parameter inside its square": (
        says("s^2 : scalar, positive") + r"\[ f(s) := s^2 a \] \[ f(1) = f(2) \]",
        "du",
    ),
    "an arrow assigns": (r"\[ C := A \] \[ C \gets C + B \] \[ C = A \] \[ C = A + B \]", "ddx+"),
    "a block as a name": (
        says("let [S^{-1}]_{22} = X'S^{-1}X")
        + says("let (Sy)_2 = X'Sy")
        + r"\[ (S^{-1})_{22}' = X'S^{-1}X \] \[ 2 (Sy)_2 = X'S(2y) \] \[ (Sy)_1 = X'Sy \]",
        "++u",
    ),
    "an accent over a square": (
        r"\[ \hat{\sigma^2} = x'x / n \] \[ n \widehat{\sigma^2} = x'x \] \[ \overline{a^2} \ge 0 \]",
        "d+u",
    ),
    "two new names": (r"\[ C = D \]", "e"),
    "bad definition blames one line": (r"\[ C = A + Z \] \[ C' = A' \] \[ 2C = C + C \]", "euu"),
    "unread, then defined": (r"\[ m = E[x] = Ay \] \[ 2m = A(2y) \]", "ud+"),
    "label": (r"\[ p(x) = 2x'x \] so \[ p(x) = x'x + x'x \] \[ p(x) = x'x \] \[ p(y) = 0 \]", "u+xu"),
    "label is forgotten": (r"\[ f(x) = 2a \]" + says("x : p x 1") + r"\[ f(x) = a \]", "uu"),
    "unread side is no bridge": (r"\[ a = \int f = a \]", "uu"),
    "proportional": (r"\[ f(x) \propto 2a = a + a \] \[ f(x) \propto a \]", "u+u"),
    # Comments
    "given": (says("given A = A'") + r"\[ (AB)' = B'A \]", "+"),
    "given sizes": (r"\[ p - n \ge 1 \]" + says("given p > n") + r"\[ p - n \ge 1 \]", "x+"),
    "given display": (says("given") + r"\[ A = B' \] \[ A' = B \]", "d+"),
    "declaring again": (
        says("given A = B") + says("let C = A") + says("A : n x n") + r"\[ A = B \] \[ 2C = A \]",
        "xe",
    ),
    "forget": (says("forget A, x") + r"\[ A = X'X \] \[ A' = X'X \] \[ 2x = y \]", "d+e"),
    "skip": (says("skip") + r"\[ A = B = S \] \[ A = B \]", "ssx"),
    "off and on": (says("off") + r"\[ A = B \] \[ B = S \]" + says("on") + r"\[ A = B \]", "ssx"),
    "rows": (align("A &= A''", says("skip") + "&= B", "&= B''", says("given") + "&= S", "B &= S"), "+s+d+"),
    "signs of scalars": (says("c : scalar, nonnegative") + r"\[ |c| = c \] \[ c > 0 \]", "+x"),
    # Blame
    "a slip that is put right": (align("2A &= A + A", "&= A - A", "&= 3A - A", "&= 2A"), "+x++"),
    "a slip that is carried on": (align("2A &= A + A", "&= A - A", "&= 0A", "&= 2A"), "+x++"),
    "two slips": (align("2A &= 3A", "&= A + A", "&= 3A", "&= 4A", "&= 2A"), "x+xx+"),
    "a typo": (align("2A &= A + C", "&= 3A - A", "&= A"), "e+x"),
    "a typo, then a slip": (align("2A &= A + C", "&= 3A"), "ex"),
    "a wrong shape": (align("X' &= X", "&= (2X - X)'"), "e+"),
    "a typo in the first side": (align("2C + A &= A + A", "&= 2A"), "e+"),
    "left side repeated": (align("2A &= 3A", "2A &= A + 2A", "2A &= A + A", "2A &= 3A"), "x++x"),
    "a slip in an inequality": (r"\[ 0 \le -x'x = \|x\|^2 \]", "x+"),
}


@pytest.mark.parametrize("name", CASES)
def test_each_sign_has_the_right_status(results, name):
    text, expected = CASES[name]
    found = results(text)
    assert letters(found) == expected, "\n".join(map(str, found))


@pytest.mark.parametrize("name", ["two slips", "a typo", "one I has one size", "left side repeated"])
def test_the_order_of_running_does_not_matter(results, name):
    assert results(CASES[name][0], order=-1) == results(CASES[name][0])


def test_a_step_is_at_the_line_where_its_right_side_starts(results):
    found = results(align("2A &=\n A + A", "&= 3A\n - A"))
    assert [each.line for each in found] == [8, 9]


def test_labels_become_ids(results):
    text = align(r"C &= 2A = A + A \label{eq:a}", "&= 2A = 2A") + r"\[ \label{eq:a} A = A \]"
    assert [each.id for each in results(text)] == ["eq:a/3", "eq:a", "paper.tex:8", "paper.tex:8/2", "eq:a/2"]


@pytest.mark.parametrize(
    ("step", "kind", "gives"),
    [
        ("A(x - y) = Ax + Ay", "a sign", "A x - A y"),
        ("(AB)' = A'B'", "the order of factors", "B' A'"),
        ("(AS)' = SA", "a transpose", "S A'"),
        ("(AS)^{-1} = S^{-1}A", "an inverse", "S^-1 A^-1"),
        ("x = (A'A) A'Ax", "an inverse", "(A' A)^-1 A' A x"),
        ("(X'A)' = A'X'", "a transpose", "A' X"),
        (r"x'x \le 0", "the inequality", "0 <= x' x"),
    ],
)
def test_a_failure_shows_the_step_and_its_likely_fix(results, step, kind, gives):
    (result,) = results(rf"\[ {step} \]")
    shown = str(result)
    assert "paper.tex:6: " in shown and f"6 | \\[ {step} \\]" in shown
    assert f"likely fix: {kind}" in shown and result.notes[-1].endswith(gives)


def test_what_was_chosen_or_assumed_is_reported(results):
    sized, cancelled, alike = results(r"\[ |2I| = 2^p \] \[ \frac{a}{a} x = x \] \[ \mathbf{A} := 2B \]")
    assert "the size of I as p" in sized.verdict.reason
    assert cancelled.passed and cancelled.verdict.assumes == (r"a \neq 0",)
    assert "looks like A" in alike.verdict.reason


def test_a_pass_by_way_of_a_label_says_what_it_did_not_read(results):
    _, again, onward = results("\\[ p(x) = 2a \\]\n\\[ p(x) = a + a = 3a - a \\]")
    assert again.verdict.reason.endswith("its own left side is not read; compared with the side at line 6")
    assert onward.passed and "not read" not in onward.verdict.reason


def test_a_size_that_is_a_sum_is_shown_in_brackets(results):
    (result,) = results(says("z : (p + 1) x 1") + r"\[ z - z = 0 \]")
    assert result.statement.endswith(r"0_{\left(p + 1\right) \times 1}")


def test_checking_starts_at_the_first_comment(results):
    assert (
        letters(results(r"\[ a = b \]" + "\n" + HEAD + r"\[ a = a \] \end{document} \[ a = b \]", head=""))
        == "s+"
    )


MARKDOWN = """# Ångström's 100% proof, for $5

<!-- lemmata: A : n x n -->

```{r}
paste("$$ A = 2A $$")
```

Not `$$ A = 2A $$`, <!-- $$ A = 2A $$ --> but $\\newcommand{\\T}{^\\top}$ 5% of $$ A\\T\\T = A $$ {#eq-twice}

```math
2A = A + A
```

> $$
> \\begin{aligned} 2A &= A + A \\\\
> <!-- lemmata: skip -->
> &= 0 \\end{aligned}
> $$

\\begin{equation} A\\T = A (\\#eq:wrong) \\end{equation}
"""


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("paper.md", MARKDOWN.encode()),
        ("paper.qmd", MARKDOWN.replace("\n", "\r\n").encode()),
        ("paper.Rmd", MARKDOWN.encode("utf-8-sig")),
        ("paper.MD", MARKDOWN.encode("latin-1")),
    ],
    ids=["plain", "crlf", "bom", "latin-1"],
)
def test_markdown_however_it_is_saved(results, name, saved):
    found = results(saved, name)
    assert letters(found) == "+++sx"
    assert [each.line for each in found] == [9, 12, 16, 18, 21]
    assert (found[0].id, found[-1].id) == ("eq-twice", "eq:wrong")


def test_quarto_includes_are_followed(results, tmp_path):
    (tmp_path / "_part.qmd").write_text("$$ A = A' $$")
    (result,) = results("<!-- lemmata: A : n x n -->\n{{< include _part.qmd >}}", "paper.qmd", head="")
    assert (result.file, result.verdict.status) == (str(tmp_path / "_part.qmd"), "refuted")


def test_latex_with_a_mark_windows_line_ends_and_accents(results):
    text = (HEAD + "Schrödinger's and G\\\"odel's\n\\[ A = \n A' \\]").replace("\n", "\r\n")
    assert [(each.verdict.status, each.line) for each in results(text.encode("utf-8-sig"))] == [
        ("refuted", 8)
    ]


def test_inputs_packages_and_macro_files(results, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/one.tex").write_text("\n\\[ \\twice{A} = A \\]")
    (tmp_path / "own.sty").write_text(r"\newcommand{\twice}[1]{2#1}")
    (tmp_path / "book.tex").write_text(r"\usepackage{own,bm} \def\T{'} \begin{document} \include{paper}")
    first, second = results(says("macros book.tex") + r"\input{parts/one} \[ A\T\T = A \]")
    assert (first.file, first.line, letters([first, second])) == (str(tmp_path / "parts/one.tex"), 2, "x+")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("% lemmata: skpi", "did you mean skip"),
        ("% lemmata: C : n", "expected a shape"),
        ("% lemmata: C : n x p, symmetric", "square"),
        ("% lemmata: C : n x n, positiv definite", "unknown property"),
        ("% lemmata: C D : n x n", "not one name"),
        ("% lemmata: C : n x A", "size"),
        ("% lemmata: let C = D", "D is not declared"),
        ("% lemmata: let A + B = S", "let takes a name"),
        ("% lemmata: given A = X", "cannot compare"),
        ("% lemmata: skip", "no display follows"),
        ("% lemmata: macros absent", "cannot find"),
        (r"\[ a = a \] % lemmata: c : scalar" + "\n" + r"\[ + c \]", "move the comment"),
        (r"\input{absent}", "cannot find"),
        (r"\input{paper}", "inputs itself"),
        (r"\[ A = B", "does not end"),
        (r"\def\a{\a} \[ \a = A \]", "call itself"),
        (r"\def\a#1{\a{#1#1}} \a x", "call itself"),
        (
            r"\def\a{xxxxxxxxxx}\def\b{\a\a\a\a\a\a\a\a\a\a}\def\c{\b\b\b\b\b\b\b\b\b\b}"
            + r"\def\d{\c\c\c\c\c\c\c\c\c\c}\def\e{\d\d\d\d\d\d\d\d\d\d} \e\e",
            "limit",
        ),
        (
            r"\def\a{xxxxxxxxxx}\def\b{\a\a\a\a\a\a\a\a\a\a}\def\c{\b\b\b\b\b\b\b\b\b\b}" + r"\c" * 500,
            "limit",
        ),
        (r"\[ A = " + "{" * 1000 + "A" + "}" * 1000 + r"\]", "nested"),
        (" " * 10_000_001, "10 MB"),
        ("\0", "UTF-8"),
    ],
    ids=lambda value: value[:30].strip("\0"),
)
def test_what_spoils_the_file_is_refused_with_its_place(results, text, cause):
    start = time.process_time()
    with pytest.raises(manuscript.ManuscriptError, match=r"^\S+paper\.tex:[167]: .*" + cause):
        results(text)
    assert time.process_time() - start < 10


@pytest.mark.parametrize(
    "side",
    [
        "(" * 2000 + "a" + ")" * 2000,
        "a" + "+ 1" * 10_001,
        "1" * 201,
        "((((9^{64})^{64})^{64})^{64})^{64}",
        "A" + "'" * 500,
        "A" * 1000,
    ],
    ids=lambda side: side[:9],
)
def test_a_step_past_a_limit_is_an_error(results, side):
    (result,) = results(rf"\[ {side} = a \]")
    assert result.verdict.status == "error" and "at most" in result.verdict.reason


RIDGE = r"""
\[ \hat\beta = (X^\top X + \lambda I_p)^{-1} X^\top \mathbf{y} = X^\top G^{-1} \mathbf{y} \]
\[ G = X X^\top + \lambda I \]
\[ \lambda^{k+1} \|\mathbf{y} - X \hat\beta\|^2 = \lambda^{k+3} \mathbf{y}^\top G^{-2} \mathbf{y} \]
"""


def test_init_gives_the_shapes_that_the_formulas_imply(results, tmp_path):
    path = tmp_path / "bare.tex"
    path.write_text(RIDGE)
    suggested = manuscript.declarations(path)
    assert suggested.splitlines()[:-1] == [
        "% lemmata: X : n x p",
        r"% lemmata: \lambda, k : scalar",
        r"% lemmata: \mathbf{y} : n x 1",
        r"% lemmata: let G = XX^{\top}+\lambda I",
    ]
    assert path.read_text() == RIDGE
    assert letters(results(RIDGE, head=suggested.replace("scalar", "scalar, positive"))) == "d+++"


def test_init_leaves_out_what_is_declared(tmp_path):
    path = tmp_path / "bare.md"
    path.write_text("<!-- lemmata: X : m x q -->\n$$ X'X w = X'(b + X w) - X'b $$")
    assert manuscript.declarations(path).splitlines()[:-1] == [
        "<!-- lemmata: w : q x 1 -->",
        "<!-- lemmata: b : m x 1 -->",
    ]


@pytest.mark.parametrize(
    "between, expected",
    [
        (r"\renewcommand{\M}{B}", "x+"),
        (r"Here {\renewcommand{\M}{B} it is local}.", "+x"),
        (r"\begingroup \def\M{B} \endgroup", "+x"),
        (r"\begin{proof} \let\M=B {\bf in} \begin{verbatim} { \end{verbatim} \end{proof}", "+x"),
        (r"\begin{proof} \gdef\M{B} \end{proof}", "x+"),
        (r"\begin{proof} \global\let\M=B \end{proof}", "x+"),
        (r"\newif\ifdraft \ifdraft \renewcommand{\M}{B} \fi", "uu"),
        (r"\ifdraft \def\M{A} \else \def\M{A} \fi", "+x"),
        (r"\ifthenelse{\equal{a}{b}}{\renewcommand{\M}{B}}{}", "uu"),
        (r"\AtBeginDocument{\newcommand{\N}{B}} \renewcommand{\M}{\N}", "x+"),
    ],
)
def test_a_definition_ends_with_its_group(results, between, expected):
    text = r"\newcommand{\M}{A} " + between + r" \[ \M x = A x \] and \[ \M y = B y \]"
    assert letters(results(text)) == expected
