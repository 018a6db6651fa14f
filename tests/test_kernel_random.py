"""Random statements, true ones and near misses: each that is proved has to hold wherever it is evaluated.

The prover is called directly and its proof is replayed with no witness, so no counterexample hides a wrong
proof. `python tests/test_kernel_random.py FIRST_SEED COUNT` is a longer hunt.
"""

import random
import re
import runpy
import sys
from collections import Counter
from pathlib import Path

import lemmata as lm
from lemmata import generation, prover
from lemmata.evaluation.comparison import check_condition
from lemmata.evaluation.errors import SingularityError, UndefinedValueError, UnsupportedError
from lemmata.evaluation.point_serialization import serialize_point
from lemmata.kernel.verifier import Replay
from lemmata.language.claims import Goal
from lemmata.language.statement_constructors import parse_hypotheses
from lemmata.language.verdicts import Certificate

stated = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "textbook.py"))["stated"]

#: For each kind, its names and the ways to build one. `@` and a kind stand for a smaller one of that kind:
#: g is square, y symmetric, k semidefinite, r rectangular, v a column, c a number and w one that is >= 0.
GRAMMAR = {
    "g": ("A B O S P D1", "@g*@g; @g + @g; @g - @g; @g.T; inv(@g); pinv(@g); @c*@g; @r*@r.T; @y; @v*@v.T"),
    "y": ("S T D1 K P", "@y + @y; @y - @y; @c*@y; inv(@y); pinv(@y); @k; (m := @g)*S*m.T"),
    "k": (
        "P Q K L I",
        "@k + @k; inv(@k); root(@k); pinv(@k); @w*@k; (m := @r)*m.T; (m := @g)*K*m.T; hat(@r)",
    ),
    "r": ("X F N", "@g*@r; @r + @r; @r*G; @r*E; pinv(@r).T; @v*b.T"),
    "v": ("u v e", "@g*@v; @v - @v; @r*b; @c*@v; @g[:, 0]"),
    "c": ("a s n p", "tr(@g); det(@g); @v.T*@v; @g[0, 0]; @c - @c; @c*@c; 1/@c; log(@w); eigmax(@y); @w"),
    "w": ("s t n", "tr(@k); det(@k); form(@v, @k); Abs(@c); exp(@c); sqrt(@w); @w**s; gamma(@w); rank(@g)"),
}
#: Results that are true where they exist, after their hypotheses. A capital stands for one thing of its kind,
#: and with a 2 for another.
RESULTS = """
equal(inv(#G + #G2), inv(#G) - inv(#G)*#G2*inv(#G + #G2))
equal(inv(I + #R*#R2.T)*#R, #R*inv(J + #R2.T*#R))
equal(inv(#K + #V*#V.T), inv(#K) - inv(#K)*#V*#V.T*inv(#K)/(1 + form(#V, inv(#K))))
equal(#G*inv(#G)*#C/#C2, #C*I/#C2)
equal(tr(#G*#G2), tr(#G2.T*#G.T))
equal(tr(hat(#R)), p)
equal(det(I + #R*#R2.T), det(J + #R2.T*#R))
equal(det(#C*#G*#G2), #C**n*det(#G2)*det(#G.T))
equal(det(#G + #V*#V2.T), det(#G)*(1 + #V2.T*inv(#G)*#V))
equal(log(det(#K*#K2)), log(det(#K)) + log(det(#K2)))
equal(root(#K)*#K, #K*root(#K))
equal(root(#K*#K), #K)
equal(root(#W*#K), sqrt(#W)*root(#K))
equal(det(root(#K))**2, det(#K))
equal(#G.T*#G*pinv(#G), #G.T)
equal(pinv(#R.T*#R)*#R.T, pinv(#R))
equal(pinv(#Y)*#Y, #Y*pinv(#Y))
equal(rank(#R), rank(#R.T*#R))
equal(inv(blocks([[#G, #R], [#R2.T, G]]))[:n, :n], inv(#G - #R*inv(G)*#R2.T))
equal(det(blocks([[#G, #R], [0, E]])), det(#G)*det(E))
equal((#G*#G2)[:p, :p], #G[:p, :]*#G2[:, :p])
equal(#G[:p, :p].T, #G.T[:p, :p])
at_most(0, #K)
at_most(0, #W)
less(0, P + #K)
less(0, s + #W)
at_most(inv(P + #K), inv(P))
at_most(#G + #G.T, I + #G*#G.T)
at_most(hat(#R), I)
at_most(0, tr(#K*#K2))
at_most((#V.T*#V2)**2, (#V.T*#V)*(#V2.T*#V2))
at_most(det(#K), det(#K + #K2))
at_most(log(#W), #W - 1)
at_most(form(#V, #Y), eigmax(#Y)*(#V.T*#V))
at_most(0, blocks([[#K + #R*#R.T, #R], [#R.T, J]]))
equal(#G*#G2, #G2*#G) => equal(#G*inv(#G2), inv(#G2)*#G)
equal(#K*#Y, #Y*#K) => equal(root(#K)*#Y, #Y*root(#K))
equal(#Y*#Y, #Y) => at_most(#Y, I)
equal(#R.T*#V, 0) => equal(pinv(#R)*#V, 0)
equal(s*#G, 0) => equal(#G*#G2, 0)
at_most(#K, #K2) => at_most(root(#K), root(#K2))
at_most(P, #K) => at_most(inv(#K), inv(P))
at_most(#Y, #Y2) => at_most(tr(#K*#Y), tr(#K*#Y2))
less(#C, #C2) => less(#C*P, #C2*P)
less(log(#W), #C) => less(0, #W)
less(#W**s, 2) => at_most(0, #W)
less(gamma(s), 2) => less(0, s)
less(0, eigmin(#Y)) => equal(#Y, #Y.T)
less(0, det(#G)) => equal(#G*pinv(#G), I)
""".strip().splitlines()
#: Changes that mostly spoil a result. The first few put something with fewer properties in a place.
SLIPS = [
    *[("#K", "#Y"), ("#Y", "#G"), ("#W", "#C"), ("P", "K"), ("P", "S"), ("s", "a"), ("inv", "pinv")],
    *[("at_most", "less"), ("less", "at_most"), ("+", "-"), ("-", "+"), (".T", ""), ("root", "")],
    *[("#G2", "#G"), ("#K2", "#K"), ("#R2", "#R"), ("n", "p"), ("0", "1")],
]
ASIDES = ["n > p", "p > n", "a >= 0", "at_most(K, P)", "equal(A*A, A)", "equal(X.T*u, 0)", "less(0, tr(S))"]


def built(kind, depth, rng):
    names, ways = GRAMMAR[kind]
    if not depth:
        return rng.choice(names.split())
    way = re.sub(r"@(\w)", lambda at: built(at[1], rng.randrange(depth), rng), rng.choice(ways.split("; ")))
    return f"({way})"


def random_statement(rng):
    """Its text, and that of its hypotheses."""
    text = rng.choice(RESULTS)
    slips = [(old, new) for old, new in SLIPS if _places(old, text)]
    if slips and rng.random() < 0.6:
        old, new = rng.choice(slips)
        places = _places(old, text)
        for start in reversed(places if rng.random() < 0.6 else [rng.choice(places)]):
            text = text[:start] + new + text[start + len(old) :]
    for hole in sorted(set(re.findall(r"#\w2?", text)), reverse=True):
        text = text.replace(hole, built(hole[1].lower(), rng.choice([0, 0, 1, 1, 2]), rng))
    *given, text = text.split(" => ")
    return text, ", ".join(given + rng.sample(ASIDES, rng.choice([0, 0, 1])))


def _places(piece, text):
    edge = r"\b" * piece.isalnum()
    return [match.start() for match in re.finditer(edge + re.escape(piece) + edge, text)]


def outcome(text, given):
    """What came of it; "wrong" is followed by the point."""
    try:
        statement, given = stated(text, given)
        given = parse_hypotheses(given)
    except lm.StatementError:
        return "refused"
    steps = prover.prove(statement, given, (), ((6, 15_000), (1, 10_000)))
    if steps is None:
        return "not proved"
    assumes, held = Replay(Certificate(statement, given, (), {}, steps)).reader.assumes, 0
    for point in generation.generate(Goal(statement, given), 15, largest=4, extreme=False):
        try:
            true = check_condition(statement, point)
        except SingularityError:
            # Only what is listed may fail to exist.
            true = None if assumes else False
        except UndefinedValueError:
            true = False
        except UnsupportedError:
            true = None
        if true is False:
            return f"wrong: {serialize_point(point)}"
        held += bool(true)
    return "proved" if held else "proved, and no point was found"


def hunt(seeds):
    """How often each outcome came. A wrong one comes with its statement."""
    found = Counter()
    for seed in seeds:
        texts = random_statement(random.Random(seed))
        result = outcome(*texts)
        found[f"{result} in {texts}, seed {seed}" if result.startswith("wrong") else result] += 1
    return found


def test_what_is_proved_is_true():
    found = hunt(range(150))
    assert [result for result in found if result.startswith("wrong")] == []
    assert found["proved"] >= 40 and found["not proved"] >= 30


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for result, times in hunt(range(first, first + count)).most_common():
        print(times, result)
