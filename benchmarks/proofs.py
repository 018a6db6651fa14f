"""The prover's speed and reach, beside SymPy's simplify and operator_gb. Times are CPU time.

Run `python benchmarks/proofs.py`. operator_gb is optional: it needs Sage, and is under the GPL.
"""

from __future__ import annotations

import operator
import signal
import statistics
import time
from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy
from textbook import CASES, Case, kalman_updates, long_chain, stated

import lemmata as lm
from lemmata import generation
from lemmata.checkers import proof
from lemmata.evaluation.comparison import check_condition
from lemmata.evaluation.errors import EvaluationError
from lemmata.language import matrices as m
from lemmata.language.claims import Goal
from lemmata.language.nodes import Kron
from lemmata.language.statement_constructors import parse_hypotheses
from lemmata.language.statements import Equal

PENROSE = "X*{0}*X - X, {0}*X*{0} - {0}, X*{0} - {1}*x, {0}*X - x*{1}"
PENROSE_TRANSPOSED = "x*{1}*x - x, {1}*x*{1} - {1}"
#: As operator_gb needs them: a name for each inverse, other polynomials that are zero, and the goal.
#: Elsewhere a small letter is a transpose.
FOR_OPERATOR_GB = {
    "Woodbury": ({"a": "A", "e": "E", "m": "A + U*E*V", "k": "e + V*a*U"}, "", "m - a + a*U*k*V*a"),
    "push-through": ({"a": "1 + U*V", "b": "1 + V*U"}, "", "a*U - U*b"),
    "Kalman gain": ({"p": "P", "g": "G", "s": "H*P*h + G", "k": "p + h*g*H"}, "", "P*h*s - k*h*g"),
    "unique pinv": (
        {},
        ", ".join(form.format(*pair) for pair in ("Hh", "Vv") for form in (PENROSE, PENROSE_TRANSPOSED)),
        "H - V",
    ),
}
RUNS, SYMPY_SECONDS = 21, 1


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def proof_time(case: Case) -> float:
    """Reading, search and kernel together, with the kernel's check of the witness: the median run."""
    statement, given = stated(case.true, case.given)
    problem = Goal(statement, parse_hypotheses(given))
    witness = next(point for point in generation.generate(problem, 20) if _witnesses(statement, point))
    runs = [timed(lambda: proof.check(problem, witness)) for _ in range(RUNS)]
    assert all(verdict.status == "proved" for verdict, _ in runs)
    return statistics.median(seconds for _, seconds in runs)


def operator_gb_time(inverses: dict[str, str], zeros: str, goal: str) -> float | None:
    """The median run of its `certify`, on polynomials that are already built. None if it is not installed."""
    try:
        from operator_gb import certify
        from sage.all import QQ, FreeAlgebra
    except ImportError:
        return None
    relations = [f"({a})*({b}) - 1" for pair in inverses.items() for a, b in (pair, pair[::-1])]
    text = ", ".join([goal, *relations, zeros])
    letters = sorted(filter(str.isalpha, set(text)))
    claim, *assumptions = eval(text, dict(zip(letters, FreeAlgebra(QQ, letters).gens(), strict=True)))
    runs = [timed(lambda: certify(assumptions, claim, verbose=0)) for _ in range(RUNS)]
    assert all(cofactors for cofactors, _ in runs)
    return statistics.median(seconds for _, seconds in runs)


def _witnesses(statement: Any, point: Any) -> bool:
    try:
        return check_condition(statement, point)
    except EvaluationError:
        return False


def ours(text: str, given: str) -> str:
    return lm.check(*stated(text, given)).status


def sympys(text: str, given: str) -> str:
    """What simplify makes of the difference of the sides. It takes no order, optimum or hypothesis."""
    statement, _ = stated(text, given)
    if not isinstance(statement, Equal):
        return "undecided"
    signal.setitimer(signal.ITIMER_VIRTUAL, SYMPY_SECONDS)
    try:
        gaps = [
            _simplified(*map(_in_sympy, map(m.unwrap_scalar, link.args))) for link in statement.split_links()
        ]
    except Exception:  # SymPy fails in many ways on what it cannot simplify.
        return "undecided"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    if all(gap == 0 or getattr(gap, "is_ZeroMatrix", False) for gap in gaps):
        return "proved"
    return "refuted" if any(gap.is_number and gap != 0 for gap in gaps) else "undecided"


def _simplified(left: Any, right: Any) -> Any:
    gap = (left - right).doit()
    if gap.has(sympy.BlockMatrix):
        gap = sympy.block_collapse(gap)
    symmetric = [a for a in gap.atoms(sympy.MatrixSymbol) if a.name.endswith("_symmetric")]
    return sympy.simplify(gap.xreplace({a.T: a for a in symmetric}))


IN_SYMPY: dict[type, Callable[..., Any]] = {
    m.MatrixSum: lambda *terms: reduce(operator.add, terms),
    m.MatrixProduct: lambda *factors: reduce(operator.mul, factors),
    m.ScalarMultiple: operator.mul,
    m.MatrixPower: operator.pow,
    m.Transpose: sympy.Transpose,
    m.Identity: sympy.Identity,
    m.Zeros: sympy.ZeroMatrix,
    m.Ones: sympy.OneMatrix,
    m.Entry: sympy.Trace,
    m.Trace: sympy.Trace,
    m.Det: sympy.Determinant,
    m.Slice: lambda a, top, bottom, left, right: a[top:bottom, left:right],
    Kron: sympy.KroneckerProduct,
}


def _in_sympy(node: Any) -> Any:
    if isinstance(node, m.MatrixSymbol):
        symmetric = any("definite" in name or name in ("symmetric", "diagonal") for name in node.properties)
        return sympy.MatrixSymbol(node.name + "_symmetric" * symmetric, *node.shape)
    if isinstance(node, m.BlockMatrix):
        return sympy.BlockMatrix([list(map(_in_sympy, row)) for row in node.args])
    if isinstance(node, m.Matrix | m.ScalarNode):
        return IN_SYMPY[type(node)](*map(_in_sympy, node.args))
    return node.func(*map(_in_sympy, node.args)) if node.args else node


def _out_of_time(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    signal.signal(signal.SIGVTALRM, _out_of_time)
    print("| identity | lemmata, ms | operator_gb, ms | share of its time |\n|---|---|---|---|")
    for case in CASES:
        if case.name in FOR_OPERATOR_GB:
            own, peer = proof_time(case), operator_gb_time(*FOR_OPERATOR_GB[case.name])
            beside = f"{1000 * peer:.1f} | {own / peer:.2f}" if peer else "not installed | "
            print(f"| {case.name} | {1000 * own:.1f} | {beside} |")

    true = [(case.true, case.given) for case in CASES]
    false = [(case.false, case.given) for case in CASES if case.false]
    counts = f"proved, of {len(true)} true | refuted, of {len(false)} near misses"
    print(f"\n| | {counts} | near misses passed | median, ms | all, s |")
    print("|---|---|---|---|---|---|")
    for name, judge in (("lemmata", ours), ("SymPy's simplify", sympys)):
        runs = [timed(lambda pair=pair, judge=judge: judge(*pair)) for pair in true + false]
        statuses, seconds = zip(*runs, strict=True)
        right, wrong = statuses[: len(true)], statuses[len(true) :]
        passed = sum(status in ("proved", "computed") for status in wrong)
        times = f"{1000 * statistics.median(seconds):.0f} | {sum(seconds):.1f}"
        print(f"| {name} | {right.count('proved')} | {wrong.count('refuted')} | {passed} | {times} |")

    print("\n| work | verdict | s |\n|---|---|---|")
    for name, statement in (
        ("eight chained Kalman updates", kalman_updates(8)),
        ("a chain of 40 links", long_chain(40)),
    ):
        verdict, seconds = timed(lambda statement=statement: lm.check(statement))
        print(f"| {name} | {verdict.status} | {seconds:.2f} |")


if __name__ == "__main__":
    main()
