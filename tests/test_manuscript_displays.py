"""No display and no relation sign goes uncounted, and no prose is taken for one."""

# ruff: noqa: F401, F811 (the `results` fixture is imported)

import pytest
from test_manuscript import HEAD, align, letters, results, says

from lemmata import manuscript

MARKDOWN_HEAD = "<!-- lemmata: A, B : n x n -->\n\n"
#: Each template is filled with a true equation and with a wrong one.
TWINS = pytest.mark.parametrize(
    ("right", "expected"), [("B' A'", "+"), ("A' B'", "x")], ids=["true", "wrong"]
)


def fill_template(template, right):
    return template.replace("EQ", "LHS = RHS").replace("LHS", "(A B)'").replace("RHS", right)


@TWINS
@pytest.mark.parametrize(
    "template",
    [
        r"\begin{numcases}{} EQ \end{numcases}",
        r"\begin{subnumcases}{\label{eq:all}} EQ & for all $A$ \label{eq:one} \end{subnumcases}",
        r"\begin{xalignat}{1} LHS &= RHS \end{xalignat}",
        r"\begin{subeqnarray} LHS &=& RHS \end{subeqnarray}",
        r"\begin{dgroup} \begin{dmath}[label={eq:a}] EQ \end{dmath} \end{dgroup}",
        r"\begin{empheq}[left=\empheqlbrace]{align} LHS &= RHS \end{empheq}",
        r"\begin{IEEEeqnarray*}{rCl} LHS &=& RHS \end{IEEEeqnarray*}",
        r"\NewDocumentEnvironment{eqn}{}{\begin{equation}}{\end{equation}} \begin{eqn} EQ \end{eqn}",
        r"\NewDocumentEnvironment{eqn}{O{x} +b}{\[ #2 \]}{} \begin{eqn}[y] EQ \end{eqn}",
        r"\NewEnviron{eqn}{\[\begin{split}\BODY\end{split}\]} \begin{eqn} EQ \end{eqn}",
        r"\newenvironment{eqn}{\equation}{\endequation} \begin{eqn} EQ \end{eqn}",
        r"\renewenvironment{equation}{\@start}{\@stop} \begin{equation} EQ \end{equation}",
        r"\DeclareDocumentCommand{\eq}{O{x} m}{\[ #2 \]} \eq{EQ}",
        r"\newcommand{\main}{\ifvmode\noindent\fi \[ EQ \]} \main",
        r"See \url{http://example.org/a%20b}. \[ EQ \]",
        r"See \href{http://example.org/a%20b?$x}{this}: $$EQ$$",
        r"\newcommand{\aside}[1]{#1} \aside{\url{a%20b}} \[ EQ \]",
        r"Type \lstinline|50%| or \lstinline{a % b} or \mintinline{r}{a %*% b} or \verb+%+. \[ EQ \]",
        r"\iffalse \ifdefempty{\a}{}{} \fi \[ EQ \]",
        r"\ifdefined\loaded \endinput \fi" + "\n" + r"\[ EQ \]",
        r"\ifdefined\short \end{document} \fi \[ EQ \]",
        r"\endinput \[ EQ \]" + "\n" + r"\[ A = B \]",
        "Hence\n\n$EQ$\n\nas claimed.",
        r"\begin{center} $\displaystyle EQ$ \end{center}",
        r"Hence $\begin{aligned} LHS &= RHS \end{aligned}$ holds.",
        r"\[ LHS \xlongequal{\text{swap}} RHS \]",
        r"\[ LHS \xlongequal[\text{below}]{} RHS \]",
        r"\[ LHS \buildrel (2) \over = RHS \]",
        r"\[ LHS \mathop{=}\limits^{(2)} RHS \]",
        r"\[ LHS \mathrel{=} RHS \]",
        r"\[ LHS \text{ = } RHS \]",
        r"\[ LHS ＝ RHS \]",
        r"\begin{equation} \resizebox{.9\hsize}{!}{$EQ$} \end{equation}",
        r"\resizebox{\linewidth}{!}{$\displaystyle EQ$}",
        r"$$\eqalign{ LHS &= RHS \cr }$$",
        r"\[ \begin{IEEEeqnarraybox}[][c]{rCl} LHS &=& RHS \end{IEEEeqnarraybox} \]",
        r"\[ \text{Hence:} \begin{cases} EQ \end{cases} \]",
        r"\[ \left. \begin{aligned} LHS &= RHS \end{aligned} \right\} \quad \text{(Lemma 2)} \]",
        r"\[ \underbrace{LHS}_{= RHS} \]",
        r"\[ \text{so $EQ$ holds} \]",
        r"\def\M{RHS} \edef\N{\M} \def\M{A} \[ LHS = \N \]",
    ],
)
def test_latex_display_is_checked(results, template, right, expected):
    assert letters(results(fill_template(template, right))) == expected


@TWINS
@pytest.mark.parametrize(
    "template",
    [
        r"\\[ EQ \\]",
        "\\\\[\n\\\\begin{aligned} LHS &= \\\\\\\\\n & RHS \\\\end{aligned}\n\\\\]",
        r"\\begin{equation} EQ \\end{equation}",
        "$$\n\\begin{aligned} LHS \\\\[2pt] &= RHS \\end{aligned}\n$$",
        r"\begin{aligned} LHS &= RHS \end{aligned}",
        "```{math}\n:label: product\n:nowrap:\n\nEQ\n```",
        "```{math} EQ\n```",
        ":::{math}\nEQ\n:::",
        "```{math}\n---\nlabel: product\n---\nEQ\n```",
        "```note\n$$ EQ $$\n```",
        "So\n\n$`EQ`$\n\nholds.",
        "```{note}\n$$ EQ $$\n```",
        "````{prf:theorem} Products\n:label: products\n```{math}\nEQ\n```\n````",
        ":::{admonition} Proof\n$$ EQ $$\n:::",
        "```{theorem, name='Products'}\n$$ EQ $$\n```",
        "```{eval-rst}\n.. math::\n   :label: product\n\n   EQ\n```",
        "- ```math\n  EQ\n  ```",
        "1. ```r\n   x <- 1\n   ```\n\n$$ EQ $$\n\n```r\ny\n```",
        "{% raw %}\n$$ EQ $$\n{% endraw %}",
        "{% katex display %}\nEQ\n{% endkatex %}",
        "{% math %} EQ {% endmath %}",
        "{{< math >}}\n$$ EQ $$\n{{< /math >}}",
        "{{< katex display=true >}} EQ {{< /katex >}}",
        "{% highlight tex %} $$ A = B $$ {% endhighlight %} $$ EQ $$",
        '<script type="math/tex; mode=display">% <![CDATA[\nEQ %]]></script>',
        r'<div class="math">\[\begin{aligned} LHS &amp;= RHS \end{aligned}\]</div>',
        "Use ``quotes'' here: $$EQ$$ and ``this''.",
        "Use `quotes' here: $$EQ$$ and `this'.",
        "Both $`A`$ and so\n\n$$ EQ $$\n\nand $`B`$ too.",
        "$$ EQ % a comment $$",
        r"The \LaTeX 5% rule $$ EQ $$",
        "It costs $5.\n\nSo:$$EQ$$",
        "> **Lemma.** We have $$\n> LHS\n> = RHS\n> $$",
        "```python\nunclosed\n\n$$ EQ $$",
        "<!-- unclosed\n\n$$ EQ $$",
    ],
)
def test_markdown_display_is_checked(results, template, right, expected):
    assert letters(results(fill_template(template, right), "paper.md", MARKDOWN_HEAD)) == expected


@TWINS
@pytest.mark.parametrize(
    ("name", "command"),
    [
        *(("paper.tex", rf"\{name}{{parts/}}{{outer}}") for name in ("import", "subimport*", "includefrom")),
        ("paper.tex", r"\subfile{parts/outer}"),
        ("paper.tex", r"\includestandalone[mode=tex]{parts/inner}"),
        ("paper.tex", r"\InputIfFileExists{parts/inner}{}{} \InputIfFileExists{absent}{}{}"),
        ("paper.tex", r"\IfFileExists{absent}{\input{absent}}{\input{parts/inner}}"),
        ("paper.tex", r"\newcommand{\load}[1]{\ifx\draft\relax\else\input{parts/#1}\fi} \load{inner}"),
        ("paper.md", "```{include} parts/inner.tex\n```"),
        ("paper.md", "{% include_relative parts/inner.tex %}"),
        ("paper.Rmd", "```{r, child='parts/inner.tex'}\n```"),
    ],
)
def test_included_file_is_checked(results, tmp_path, name, command, right, expected):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/outer.tex").write_text(r"\input{inner}")
    (tmp_path / "parts/inner.tex").write_text(fill_template(r"\[ EQ \]", right))
    (tmp_path / "inner.tex").write_text("An imported file looks in its own directory first.")
    assert letters(results(command, name, HEAD if name == "paper.tex" else MARKDOWN_HEAD)) == expected


@TWINS
def test_local_class_gives_its_abbreviations_only(results, tmp_path, right, expected):
    (tmp_path / "journal.cls").write_text(
        r"\def\be{\begin{equation}} \def\ee{\end{equation}} \def\label#1{\@bsphack} \input{size10.clo}"
    )
    text = r"\documentclass{journal} \begin{document} \be EQ \label{eq:a} \ee"
    assert letters(results(fill_template(text, right))) == expected


def test_local_package_cannot_move_the_end_of_the_document(results, tmp_path):
    (tmp_path / "own.sty").write_text(r"\input{keyval} \ifx\a\b \def\T{'}")
    text = r"\usepackage{own} \begin{document} \[ A\T = A \] \end{document} \[ A = B \]"
    assert letters(results(text)) == "x"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\be A B = B A \ee", "u"),
        ("Thus\n\\bea\n A B &=& B A \\nonumber \\\\\n &\\le& 2 B \\label{long name}\n\\eea\nfollows.", "uu"),
        (r"\beq x_{train} = \bX y \quad \text{for all $y$} \eeq and \beq A = B \eeq", "uu"),
        (r"\eq{A B = B A}", "u"),
        (r"\be rank A = n \ee \begin{myeq} loss = y \quad for all y \end{myeq}", "uu"),
        (r"\eqn{eq:commute}{A B = B A}", "u"),
        (r"\begin{myalign}{2} A B &= B A \end{myalign}", "u"),
        (r"\begin{theorem} We have \begin{myeq}[main] A B = B A \end{myeq} \end{theorem}", "u"),
        (r"\be \begin{aligned} A B &= B A \end{aligned} \ee", "u"),
        (r"\def\start{\begin{myeq}} \start A B = B A \end{myeq}", "u"),
        (r"\newenvironment{eqn}{\@eqn}{\@endeqn} \begin{eqn} A B = B A \end{eqn}", "u"),
        (says("skip") + r"\be A B = B A \ee \[ A = A \]", "s+"),
        (r"\[ A B \commutes B A \]", "u"),
        (r"\[ A B \mathrel{R} B A \]", "u"),
        (r"\[ A B ≅ B A \]", "u"),
        (r"\[ A B \text{ equals } B A \]", "u"),
        (r"\[ x \perp y \] \[ a^2 \in [0, 1] \]", "uu"),
        (r"\[ \left( A B = B A \right) \]", "u"),
        (r"\[ \frac{A = B}{2} \]", "u"),
        (r"\[ A = A \quad \text{(because AB = BA here)} \]", "+u"),
        (r"\begin{numcases}{|a| =} a & if $a > 0$ \\ a & otherwise \end{numcases}", "u"),
    ],
)
def test_unreadable_display_or_sign_is_counted(results, text, expected):
    assert letters(results(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        r"\includegraphics[width=\textwidth, angle=9]{plot} \hypersetup{colorlinks=true, pdfborder={0 0 0}}",
        r"\parindent=0pt \parskip = 3pt \hsize=\textwidth \setlist{topsep=0pt} \ifnum\value{page}>1 \fi",
        r"\begin{tikzpicture} \draw[->] (0,0) -- (1,1); \def\x{1} \node at (a) {a = b}; \end{tikzpicture}",
        r"\begin{theorem} With n = 5 subjects and $A = B$ the claim holds. \end{theorem}",
        r"\begin{tabular}{ll} n = 5 & p < 0.05 \\ \end{tabular} \textbf{n = 5} \footnote{p < 0.05}",
        r"\begin{figure*} \mycentre \includegraphics[height=1in]{a_b.png} \end{figure*}",
        r"\begin{itemize} \item n = 5 \item p = 2 \end{itemize}",
        r"\begin{enumerate}[label=(\alph*)] \item $A = B$ \end{enumerate} \todo{check $A = B$}",
        r"\documentclass{article} \pgfplotsset{a=b} \patchcmd{\equation}{}{}{}{} \begin{document}",
        r"\[ \sum_{i=1}^n x_i \] \[ \nabla f(x) \] \[ x \in \mathbb{R}^n \]",
    ],
)
def test_prose_and_options_are_no_steps(results, text):
    assert results(text) == []


def test_displays_above_the_first_comment_are_skipped(results):
    above, below = results(r"\[ a = b \]" + "\n" + HEAD + r"\[ a = b \]", head="")
    assert letters([above, below]) == "sx" and "above the first comment" in above.verdict.reason


@pytest.mark.parametrize("text", [r"\iffalse \[ A = B \]", r"\begin{comment} \[ A = B \]", r"\import{a/}{b}"])
def test_construct_that_would_hide_the_rest_is_refused(results, text):
    with pytest.raises(manuscript.ManuscriptError, match=r"paper\.tex:6: "):
        results(text)
