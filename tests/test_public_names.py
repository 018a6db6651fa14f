"""Users' editors, type checkers and notebooks see the public names."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sympy

import lemmata as lm

n = lm.dims("n")
A = lm.matrix("A", n, n)
W = lm.random("W", lm.Wishart(nu=n, scale=lm.eye(n)))


@pytest.mark.parametrize("name", lm.__all__)
def test_docstring_names_each_parameter(name):
    value = getattr(lm, name)
    assert value.__doc__
    if name not in ("StatementError", "Verdict"):
        signature = inspect.signature(value.__init__ if inspect.isclass(value) else value)
        words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`]+`", value.__doc__))))
        inherited = set(inspect.signature(lm.claim).parameters) if name == "erratum" else set()
        assert set(signature.parameters) - words - inherited <= {"self"}


def test_type_checker_knows_every_name_and_its_signature(project, monkeypatch):
    # An editable install is an import hook, which mypy does not follow.
    monkeypatch.setenv("MYPYPATH", str(Path(lm.__file__).parent.parent))
    program = f"""
        print({", ".join(f"lm.{name}" for name in lm.__all__)})
        verdict: lm.Verdict = lm.check(lm.equal((A * B).T, B.T * A.T), given=[n > 1], at={{n: 2}})
        W = lm.random("W", lm.Wishart(nu=n + 2, scale=lm.eye(n)))
        lm.claim("mean", lm.at_most(lm.E(lm.trace(W**-1)) / 2, n), given=lm.trace(A) > 0)
        print(lm.evaluate(A[0, :] * 2.5, {{A: [[1.0]]}}) + lm.sample(W, {{"n": 2}}).mean())
        lm.eqaul(A, B)
        lm.Wishart(df=3, scale=1)
        lm.matrix(n, n)
    """
    project.write("user.py", program)
    output = project.run("mypy", "--ignore-missing-imports", "--follow-imports=silent", "user.py")[1]
    assert sorted({int(line) for line in re.findall(r"user.py:(\d+): error", output)}) == [10, 11, 12], output


def test_importing_the_package_does_not_import_sympy():
    program = "import sys, lemmata; assert 'equal' in dir(lemmata) and 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "expr",
    [A**-1 * A.T, lm.trace(A), sympy.sqrt(lm.det(A)) / n, lm.E(W), W.distribution, lm.equal(lm.eye(n), A)],
    ids=str,
)
def test_expression_displays_with_every_sympy_printer(expr):
    assert expr._repr_latex_().startswith("$") and sympy.latex(expr)
    for use_unicode in (False, True):
        assert re.search("[AW]|Wishart", sympy.pretty(expr, use_unicode=use_unicode))
