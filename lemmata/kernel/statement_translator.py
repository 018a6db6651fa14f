"""A statement, read into a theory: what its hypotheses give, and what a proof of it has to show."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import sympy
from sympy import Basic
from sympy.core.relational import Relational

from lemmata.kernel.coefficients import ONE
from lemmata.kernel.context import Kind
from lemmata.kernel.errors import Rejected, require
from lemmata.kernel.expression_translator import Expressions, semidefinite
from lemmata.kernel.polynomials import Poly
from lemmata.language import matrices as m
from lemmata.language import probability as r
from lemmata.language import statements as s
from lemmata.language.node import find_nodes, get_symbols
from lemmata.language.preconditions import list_presuppositions, list_scale_conditions
from lemmata.language.printing import latex
from lemmata.language.scalars import Scalar
from lemmata.language.substitution import substitute

KINDS = {s.Equal: Kind.ZERO, s.AtMost: Kind.SEMIDEFINITE, s.Less: Kind.DEFINITE}
RELATIONS = {"==": Kind.ZERO, "!=": Kind.INJECTIVE, "<=": Kind.SEMIDEFINITE, "<": Kind.DEFINITE}

presuppositions = lru_cache(maxsize=16)(list_presuppositions)


class Reader(Expressions):
    #: From then on only the statement's domain is in question, and a certificate may leave that assumed.
    is_goal_shown = False

    def read(self, statement: s.Statement, given: Sequence[Basic], facts: Sequence[Basic]) -> None:
        """Returns only if every demand was met."""
        over = statement.over if isinstance(statement, s.Optimum) else None
        free = [part for part in given if over not in get_symbols(part)]
        self.prepare([statement, *facts], free, given)
        for fact in facts:
            if over not in get_symbols(fact):
                self.suppose(fact, exists=False)
        if isinstance(statement, s.Optimum):
            constraints = [*statement.constraints, *(part for part in given if part not in free)]
            self._optimum(statement, constraints, [fact for fact in facts if over in get_symbols(fact)])
        else:
            self.show(statement)
        self.is_goal_shown = True
        for condition in list_scale_conditions(statement, *given):
            if condition not in given:
                self.presuppose_scale(condition.args[1])
        if isinstance(statement, s.Optimum):
            self._require_guards_at_optimum(statement)

    def _require_guards_at_optimum(self, claim: s.Optimum) -> None:
        """The denominators and roots that cancel when the optimum is put for the variable."""
        there = {
            claim.over: claim.at if isinstance(claim.over, m.MatrixSymbol) else m.unwrap_scalar(claim.at)
        }
        for node in find_nodes(
            m.GuardedValue, substitute(sympy.Tuple(claim.objective, *claim.constraints), there)
        ):
            self.scalar(node)

    def prepare(self, parts: Sequence[Basic], hypotheses: Sequence[Basic], given: Sequence[Basic]) -> None:
        """Takes in the hypotheses, and the relations without which the parts mean nothing."""
        self._conditioned = any(isinstance(x, r.RandomVariable) for part in given for x in get_symbols(part))
        plain = [part for part in hypotheses if not any(isinstance(x, m.Matrix) for x in get_symbols(part))]
        for part in plain:
            self.suppose(part)
        for relation in presuppositions(*parts, *given):
            if relation not in given:
                self._presuppose(relation)
        for part in hypotheses:
            if part not in plain:
                self.suppose(part)

    def relation(self, link: Basic) -> tuple[Poly, Kind]:
        if isinstance(link, Relational):
            link = link.reversed if link.rel_op in (">", ">=") else link
            return Poly.scalar(self.scalar(link.rhs) - self.scalar(link.lhs)), RELATIONS[link.rel_op]
        require(isinstance(link, s.Chain) and len(link.args) == 2, "only one link of a chain is proved")
        left, right = map(self.matrix, link.args)
        return right - left, KINDS[type(link)]

    def suppose(self, link: Basic, exists: bool = True) -> None:
        """A hypothesis that cannot be read, such as an `or`, is left unused."""
        if not isinstance(link, Relational | s.Chain):
            return
        self._supposing = exists
        try:
            gap, kind = self.relation(link)
        except Rejected:
            if exists:
                return
            raise
        finally:
            self._supposing = False
        self.theory.note(gap, kind)
        if isinstance(link, s.AtMost | s.Less):
            for side in map(self.matrix, link.args):
                self.theory.note(side - side.T)
        if kind is Kind.DEFINITE and gap.is_scalar and all(m.to_expression(x).is_integer for x in link.args):
            self.theory.note(gap - Poly.scalar(ONE), Kind.SEMIDEFINITE)

    def show(self, link: Basic) -> None:
        if link is not sympy.true:
            gap, kind = self.relation(link)
            if isinstance(link, s.AtMost | s.Less):
                self._symmetric(self.matrix(link.args[0]))
            self.demand(gap, kind, link)

    def _presuppose(self, relation: Basic) -> None:
        """An `or` holds if its inequality does; otherwise it is assumed, and left unused."""
        if isinstance(relation, Relational):
            gap, kind = self.relation(relation)
            return self.demand(gap, kind, relation, lambda: latex(relation))
        for option in sympy.Or.make_args(relation):
            if isinstance(option, Relational) and self._is_shown(*self.relation(option), option):
                return
        self.assumes.append(latex(relation))

    def presuppose_scale(self, scale: m.Matrix) -> None:
        self.demand(self.matrix(scale), Kind.SEMIDEFINITE, scale, lambda: semidefinite(scale))

    def _optimum(self, claim: s.Optimum, constraints: list[Basic], facts: list[Basic]) -> None:
        over, at = claim.over, claim.at
        require(
            isinstance(over, m.MatrixSymbol | Scalar), "an optimum is proved over a matrix or a real number"
        )
        others = get_symbols(claim).union(*map(get_symbols, constraints)) - {over}
        require(all(over not in get_symbols(other) for other in others), "a symbol depends on the variable")
        there = {over: at if isinstance(over, m.MatrixSymbol) else m.unwrap_scalar(at)}
        value = self.matrix(at)
        if isinstance(over, m.MatrixSymbol):
            for fact in self._properties(value, over.properties):
                self.demand(fact.poly, fact.kind, None)
            require("diagonal" not in over.properties, "an optimum over diagonal matrices is not proved")
        elif over.above != -sympy.oo:
            self.demand(value - Poly.scalar(self.scalar(over.above)), Kind.DEFINITE, None)
        for constraint in constraints:
            self.show(substitute(constraint, there, keep_guards=False))
        self.show(s.Equal(substitute(claim.objective, there, keep_guards=False), claim.value))
        # Only now may the constraints be supposed: `at` has been shown to meet them without their help.
        for constraint in constraints:
            self.suppose(constraint)
        for known in facts:
            self.suppose(known, exists=False)
        sides = (claim.value, claim.objective)
        self.show(s.AtMost(*(sides if isinstance(claim, s.Minimises) else sides[::-1])))
