"""Inequalities, as sums of terms V'PV in which each P is known to be semidefinite.

The candidates for V come from the statement's own subexpressions. Linear programming finds the weights.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, combinations_with_replacement

from sympy import Basic

from lemmata.kernel import rules
from lemmata.kernel.coefficients import ONE, Coefficient, Ratio, atom, atoms
from lemmata.kernel.context import Fact, Kind, Term
from lemmata.kernel.polynomials import Poly, product
from lemmata.language.node import walk_tree
from lemmata.prover.equation_tactics import EFFORT, Hints
from lemmata.prover.inequality_lemmas import Lemmas

#: The most terms in a product V'PV, the most candidates for V to pair, and the deepest nesting of tactics.
MAX_TERMS, MAX_PAIRED, MAX_DEPTH = 300, 8, 3
#: Stages count from 0. The one before is for what could be assumed instead.
BRIEF, STAGES = -1, 3
#: What the first batch of candidates may cost, and how many atoms the candidates of one stage may bring in.
FIRST_BATCH, MAX_NEW_ATOMS = 3000, 24


class Squares:
    def __init__(self, hints: Hints, relate: Callable[[], None]) -> None:
        """`relate` brings the equations between determinants and logarithms up to date."""
        self.relate, self.lemmas = relate, Lemmas(hints)
        self.hints, self.structure, self.theory, self.signs = (
            hints,
            hints.structure,
            hints.theory,
            hints.signs,
        )
        self.completion, self.ledger, self.derive = hints.completion, hints.ledger, hints.derive
        #: Candidates for V that the statement suggests, such as the distance from an optimum.
        self.favourites: list[Poly] = []
        self._columns: dict[tuple[Poly, Kind, Poly, bool], Fact] = {}
        self._strict = False
        self._products: dict[object, Fact] = {}
        self._depth = self._stage = 0
        self._about: list[Poly] = []

    def show(self, poly: Poly, strict: bool, stage: int, about: Basic | None = None) -> Fact | None:
        """Later stages try more candidates."""
        self._stage, self._strict = stage, strict
        parts = walk_tree(about) if about is not None else []
        values = self.structure.reader.values
        self._about = [self.structure.written(x) for x in parts if x in values][::-1]
        self.lemmas.gather(thorough=stage != BRIEF)
        if poly.is_scalar:
            return self.signs.show(poly.value, strict, self._scalar)
        for source in self._meanings(poly) if stage >= 0 else []:
            for u, middle, v in self._cuts(source):
                if u == v and (u.rows, u.cols) == (poly.rows, 0) and (core := self.structure.sign(middle)):
                    self.lemmas.rank_one(u, core)
        self._invert(poly, strict)
        return self._sum(poly, strict) or self._by_squares(poly, strict)

    def _by_squares(self, goal: Poly, strict: bool) -> Fact | None:
        """R - S >= 0 from R R - S S >= 0, where R is a root."""
        for _, root in self.structure.applications("root") if self._stage >= 0 else []:
            if root.rows == goal.rows and root.terms.items() <= goal.terms.items() and goal == goal.T:
                other = root - goal
                if squares := self._sum(root * root - other * other, strict):
                    return self.derive(rules.roots_increase, self.structure.sign(root), other, squares)
        return None

    def _invert(self, goal: Poly, strict: bool) -> None:
        """For a goal C - Z or Z - C, where Z is an inverse, tries the reverse order of the inverses."""
        structure = self.structure
        for word, c in goal.terms.items() if self._stage > 0 else []:
            own = Poly(goal.rows, goal.cols, {word: c})
            for y, z in ((own, own - goal), (goal - own, -own)) if len(word) == 1 else ():
                term = structure.meaning(structure.word(word))
                definite = (f and f.kind is Kind.DEFINITE for f in map(structure.sign, (y, z)))
                if term and term.function == "inverse" and all(definite):
                    a, b = (
                        term.args[0].scaled(1 / x.terms[word]) if word in x.terms else structure.inverse(x)
                        for x in (y, z)
                    )
                    if a and b and (gap := self._sum(b - a, strict)):
                        self.lemmas.reverse(gap, a, b, y, z)

    def _scalar(self, value: Ratio, strict: bool) -> Fact | None:
        if self._depth >= MAX_DEPTH:
            return None
        self._depth += 1
        try:
            if self._stage == BRIEF:
                return self._sum(Poly.scalar(value), strict)
            return (
                self.signs.squared(value, strict, self._scalar)
                or self._sum(Poly.scalar(value), strict)
                or self.signs.nonlinear(value, strict, self._scalar)
            )
        finally:
            self._depth -= 1

    def _sum(self, poly: Poly, strict: bool) -> Fact | None:
        """Takes the candidates in batches, each costing as much as all before it, the likeliest first."""
        budget, columns = self.ledger.budget, []
        start, batch, most = budget.spent, FIRST_BATCH, self.theory.atoms + MAX_NEW_ATOMS
        for column in self._candidates(poly):
            columns.append(column)
            if budget.spent - start > batch:
                fact = self._mix(poly, columns, strict)
                if (
                    fact
                    or batch > FIRST_BATCH * 4 * 3**self._stage
                    or self.theory.atoms > most
                    and len(columns) > 20
                ):
                    return fact
                batch = 2 * (budget.spent - start)
        return self._mix(poly, columns, strict)

    def _mix(self, poly: Poly, columns: list[Fact], strict: bool) -> Fact | None:
        self.hints.entries()
        self.hints.traces()
        for _ in range(2):
            version = self.completion.version, self.signs.scalars.version
            columns[:] = map(self.completion.simplified, columns)
            goal = self.completion.reduced(poly)
            if version == (self.completion.version, self.signs.scalars.version):
                break
        ranked = sorted(columns, key=lambda column: column.kind is Kind.DEFINITE)
        distinct = list({column.poly: column for column in ranked if column.poly.terms}.values())
        if goal.is_scalar:
            distinct += self.signs.related(goal.value)
        if goal.terms:
            fact = self.signs.cone(goal, distinct, strict)
        else:
            fact = None if strict else self.derive(rules.sandwich, self.ledger.identity(goal.rows), goal)
        return fact and self.completion.restate(fact, poly, EFFORT)

    # ---------------------------------------------------------------- candidates

    def _candidates(self, goal: Poly) -> Iterator[Fact]:
        cores = self.lemmas.cores()
        sources = [
            goal,
            *self._meanings(goal),
            *self._about,
            *(self.structure.nodes if self._stage > 0 else []),
        ]
        sources = list(dict.fromkeys(sources))
        likely = self._likely(sources, goal.cols)
        if self._stage == BRIEF:
            yield from self._sandwiches(cores, likely[:4])
            return
        yield from self._crossed(self._meanings(goal) or sources[:8], likely, self._ratios(goal))
        if goal.is_scalar:
            yield from self._functions(goal)
        yield from self._sandwiches(cores, likely)
        outers = list(dict.fromkeys([*likely, *self._ends(sources, goal.cols)]))
        if goal.is_scalar:
            if _degree(goal) > 1:
                yield from self._cauchy_schwarz(cores, [v for v in outers if v.rows])
            if self.hints.has_traces():
                yield from self._traces(goal, cores, sources)
        elif len(goal.terms) <= 8:
            yield from self._sandwiches(cores, [self.completion.reduced(goal)])
        yield from self._sandwiches(
            cores, [*outers[len(likely) :], *self._further(sources, outers, goal.cols)]
        )
        if not goal.is_scalar and any(a.rows in (0, goal.rows) for a, _ in self.structure.applications("tr")):
            yield from (self.derive(rules.trace_bound, core) for core in cores[goal.rows][1:])

    def _terms(self, goal: Poly) -> list[Term]:
        """What the goal's atoms stand for, and the atoms under its roots."""
        found, pending = [], [goal]
        for poly in pending:
            meanings = (self.theory.legend[f"x{k}"] for c in poly.terms.values() for k in atoms(c))
            terms = [term for term in meanings if isinstance(term, Term) and term not in found]
            found += terms
            pending += [term.args[0] for term in terms if term.function == "root"]
        return found

    def _meanings(self, goal: Poly) -> list[Poly]:
        """The matrices behind the goal's atoms, as they were written if they were."""
        used = {k for term in self._terms(goal) for k in atoms(self.theory.terms[term].value)}
        reader = self.structure.reader
        written = [
            a
            for node, a in reader.named.items()
            if a.rows == a.cols == 0 and used & set(atoms(reader.values[node].value))
        ]
        return written + [term.args[0] for term in self._terms(goal) if term.function == "tr"]

    def _cuts(self, source: Poly) -> Iterator[tuple[Poly, Poly, Poly]]:
        """Each U, K and V with U'KV the source, up to a scalar, and K in the middle; from the largest K."""
        factors = self.structure.chain(source)
        if 2 <= len(factors) <= 24:
            self.ledger.budget.spend(len(factors) ** 2)
            for k in range(1, len(factors) // 2 + 1):
                u, v = product(factors[:k]).T, product(factors[-k:])
                if u.rows == v.rows:
                    yield u, product([Poly.identity(u.rows), *factors[k:-k]]), v

    def _likely(self, sources: list[Poly], cols: int) -> list[Poly]:
        """Each V for which a product V'KV is written."""
        found = [poly for poly in self.favourites if poly.cols == cols] + [Poly.identity(cols)]
        square = [source for source in sources if source.rows == source.cols == cols]
        return list(
            dict.fromkeys(found + [v for source in square for u, _, v in self._cuts(source) if u == v])
        )

    def _crossed(self, sources: list[Poly], likely: list[Poly], ratios: list[Coefficient]) -> Iterator[Fact]:
        """Where U'KV is written beside U'KU and V'KV, the squares of U ± V, and Cauchy-Schwarz."""
        for source in [source for source in sources if source.rows == source.cols == 0]:
            factors = self.structure.chain(source)
            lefts = [(i, u) for i in range(1, len(factors)) if (u := product(factors[:i]).T) in likely]
            rights = [(j, v) for j in range(1, len(factors)) if (v := product(factors[j:])) in likely]
            cuts = [
                (j - i, u, factors[i:j], v)
                for i, u in lefts
                for j, v in rights
                if i <= j and u.rows == v.rows and u != v
            ]
            for _, u, middle, v in sorted(cuts, key=lambda cut: cut[0]):
                if core := self.structure.sign(product([Poly.identity(u.rows), *middle])):
                    for w in (v.scaled(ratio) for ratio in ratios):
                        yield from (self.derive(rules.sandwich, core, u + x) for x in (-w, w))
                    yield self.derive(rules.cauchy_schwarz, core, u, v)
                    break

    def _ratios(self, goal: Poly) -> list[Coefficient]:
        """Candidates for c in U ± c V."""
        used = [
            atom(k)
            for c in goal.terms.values()
            for k in atoms(c)
            if isinstance(self.theory.legend[f"x{k}"], str)
        ]
        found = (
            [x for x in dict.fromkeys([2 * ONE, *used]) if self.signs.scalars.is_unit(x)]
            if self._stage > 0
            else []
        )
        return [ONE, *found[:3], *(1 / x for x in found[:3])]

    def _ends(self, sources: list[Poly], cols: int) -> list[Poly]:
        """The ends of the products that are written."""
        found = []
        for source in [side for poly in sources for side in (poly, poly.T) if side.cols == cols]:
            factors = self.structure.chain(source) if any(source.terms) else []
            found += [product(factors[k:]) for k in reversed(range(len(factors)))]
        return [
            v
            for v in dict.fromkeys(found)
            if v.rows and (self._stage > 0 or v.rows != cols or len(v.terms) == 1)
        ]

    def _further(self, sources: list[Poly], outers: list[Poly], cols: int) -> list[Poly]:
        """A letter times a favourite, the ends of words, and sums and differences."""
        structure = self.structure
        letters = [structure.word(letter) for letter in self.theory.shapes]
        found = [a * v for v in self.favourites for a in letters if (a.cols, v.cols) == (v.rows, cols)]
        if self._stage > 0:
            words = [
                w
                for source in sources
                if source.cols == cols and len(source.terms) <= 8
                for w in source.terms
            ]
            found += [structure.word(word[k:]) for word in words for k in range(len(word) // 2, len(word))]
            by_rows = defaultdict(list)
            for v in dict.fromkeys(outers + found):
                by_rows[v.rows].append(v)
            for group in by_rows.values():
                found += [
                    w
                    for u, v in combinations(group[: MAX_PAIRED * self._stage // 2], 2)
                    for w in (u - v, u + v)
                ]
        return [v for v in dict.fromkeys(found) if v not in outers]

    def _sandwiches(self, cores: dict[int, list[Fact]], outers: Iterable[Poly]) -> Iterator[Fact]:
        for outer in outers:
            simple = self.completion.reduced(outer)
            for core in cores[outer.rows] if simple.terms else []:
                size = min(len(simple.terms), len(outer.terms)) ** 2 * len(core.poly.terms)
                if size <= MAX_TERMS * (1 + 5 * (outer in self.favourites)):
                    key = core.poly, core.kind, outer, self._strict
                    if key not in self._columns:
                        rank = (
                            self.structure.rank(outer)
                            if self._strict and core.kind is Kind.DEFINITE
                            else None
                        )
                        shorter = outer if rank or len(outer.terms) <= len(simple.terms) else simple
                        self._columns[key] = self.completion.simplified(
                            self.structure.around(core, shorter, rank)
                        )
                    yield self._columns[key]

    def _functions(self, goal: Poly) -> Iterator[Fact]:
        used = {term.function for term in self._terms(goal)}
        found = [*self.lemmas.determinants(self._about)] if self.structure.applications("det") else []
        if used & {"log", "power"} and self._depth <= 1:
            found += self.lemmas.logarithms(self._about, goal.value, self._scalar, quotients=self._stage > 0)
            self.relate()
        return iter([*found, *self.lemmas.ranks()] if self.hints.has_traces() else found)

    def _traces(self, goal: Poly, cores: dict[int, list[Fact]], sources: list[Poly]) -> Iterator[Fact]:
        """tr(P Q), and tr(V'PV Q), where that brings in few traces that are not there already."""
        sizes = dict.fromkeys(a.rows for a in sources if a.rows == a.cols != 0)
        for size in [*sizes, *(size for size in cores if size and size not in sizes)]:
            bounds = [
                self.derive(rules.trace_bound, p)
                for p in cores[size][1:]
                if _degree(goal) > 1 and not self._strange(self._cyclic(p.poly))
            ]
            for p, q in combinations_with_replacement(cores[size] + bounds, 2):
                yield from self._trace_product(p, q)
        for size in sizes:
            outers = list(dict.fromkeys([*self._likely(sources, size), *self._ends(sources, size)]))
            if _degree(goal) > 1:
                yield from self._cauchy_schwarz(cores, outers)
            weights = [p for p in cores[size] if p.poly in self._about and len(p.poly.terms) == 1]
            for column in self._sandwiches(cores, outers + self._further(sources, outers, size)):
                for weight in [cores[size][0], *weights[:3]]:
                    yield from self._trace_product(column, weight)

    def _trace_product(self, p: Fact, q: Fact) -> Iterator[Fact]:
        form = self._cyclic(p.poly * q.poly) if len(p.poly.terms) * len(q.poly.terms) <= 16 else None
        if form and self._strange(form) <= min(self._stage, len(form) - 1):
            key = frozenset(form.items()), p.kind, q.kind
            if key not in self._products:
                self._products[key] = self.derive(rules.trace_product, p, q)
            yield self._products[key]

    def _cyclic(self, poly: Poly) -> dict[Poly, Coefficient] | None:
        """The trace, rewritten at any rotation, without giving an atom to any word."""
        form: dict[Poly, Coefficient] = {}
        pending = [(word, c, poly.rows) for word, c in poly.terms.items()]
        for word, c, size in pending:
            if len(pending) > 60:
                return None
            if word and (found := self.completion.around(word)):
                rule, rest = found[0]
                pending += [(middle + rest, c * k, rule.fact.poly.rows) for middle, k in rule.tail]
            else:
                key = self.theory.necklace(word) if word else Poly.identity(size)
                form[key] = form.get(key, 0) + c
        return {key: c for key, c in form.items() if c}

    def _strange(self, form: dict[Poly, Coefficient] | None) -> int:
        """How many of the words have no atom yet."""
        return (
            sum(any(key.terms) and Term("tr", (key,)) not in self.theory.terms for key in form)
            if form is not None
            else MAX_TERMS
        )

    def _cauchy_schwarz(self, cores: dict[int, list[Fact]], outers: list[Poly]) -> Iterator[Fact]:
        """Only where each of the three inner products is already a scalar of the statement."""
        for size in dict.fromkeys(v.rows for v in outers):
            for core in cores[size]:
                known = {
                    norm: v for v in outers[::-1] if v.rows == size and (norm := self._inner(v, core.poly, v))
                }
                for (first, u), (second, v) in combinations(list(known.items())[-MAX_PAIRED:], 2):
                    if inner := self._inner(u, core.poly, v):
                        key = frozenset([first, second]), inner
                        if key not in self._products:
                            self._products[key] = self.derive(rules.cauchy_schwarz, core, u, v)
                        yield self._products[key]

    def _inner(self, u: Poly, middle: Poly, v: Poly) -> object:
        """tr(U'PV) in a canonical form, if it needs no new atom."""
        if len(u.terms) * len(middle.terms) * len(v.terms) > MAX_TERMS:
            return None
        whole = u.T * middle * v
        if whole.rows:
            form = self._cyclic(whole)
            return form and not self._strange(form) and frozenset(form.items())
        rest = self.completion.reduced(whole + whole.T)
        return rest.is_scalar and rest.value


def _degree(goal: Poly) -> int:
    return int(goal.value.top.total_degree()) if isinstance(goal.value, Ratio) else 0
