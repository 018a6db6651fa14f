"""Checks a certificate, step by step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lemmata.kernel import coefficients
from lemmata.kernel.context import Fact, Term
from lemmata.kernel.errors import Rejected, require
from lemmata.kernel.expression_translator import Demand
from lemmata.kernel.polynomials import Poly, collected
from lemmata.kernel.rules import RULES
from lemmata.kernel.statement_translator import Reader
from lemmata.kernel.witness import check_witness
from lemmata.language.errors import StatementError
from lemmata.language.printing import latex
from lemmata.language.verdicts import Certificate, Verdict

#: What data of the wrong form can raise on its way through a rule.
MALFORMED = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    StatementError,
)
#: The types of each rule's arguments, after the theory.
SIGNATURES = {
    name: [kind for key, kind in rule.__annotations__.items() if key not in ("theory", "return")]
    for name, rule in RULES.items()
}
_PREMISE_PREFIX = r"\text{the unproved premise }"


def verify(certificate: Certificate) -> Verdict:
    """The verdict `proved`, which is made here and nowhere else. Raises `Rejected` otherwise.

    One certificate does not prove its own premises, so the verdict assumes them. See `verify_all`.
    """
    replay = Replay(certificate)
    try:
        check_witness(certificate)
    except MALFORMED as error:
        raise Rejected(f"the witness is malformed: {error}") from None
    steps = len(certificate.steps["steps"])
    premises = (_PREMISE_PREFIX + latex(fact) for fact in certificate.facts)
    return Verdict(
        "proved",
        f"for every size and value, by a certificate of {steps} step{'s' * (steps != 1)}",
        assumes=tuple(dict.fromkeys((*replay.reader.assumes, *premises))),
        evidence={"steps": steps},
        certificates=(certificate,),
    )


def is_premise(assumption: str) -> bool:
    """Whether an entry of a verdict's `assumes` is one of its certificate's premises."""
    return assumption.startswith(_PREMISE_PREFIX)


class Replay:
    """Reads the statement, and answers each of the reader's demands with the next steps."""

    def __init__(self, certificate: Certificate) -> None:
        self.position = 0
        #: For each step, the numbers of the facts that it added.
        self.added: list[range] = []
        try:
            self.steps = certificate.steps["steps"]
            self.reader = Reader(self._answer, _whole(certificate.steps["longest"]))
            self.theory = self.reader.theory
            self.reader.read(certificate.statement, certificate.given, certificate.facts)
            require(self.position == len(self.steps), "steps are left over")
        except Rejected as error:
            raise Rejected(f"at step {self.position}: {error}") from None
        except MALFORMED as error:
            raise Rejected(f"step {self.position} is malformed: {error!r}") from None

    def _answer(self, demand: Demand) -> Fact | None:
        if self.reader.is_goal_shown and self.position == len(self.steps):
            return None
        while True:
            require(self.position < len(self.steps), "the proof stops short")
            name, *args = self.steps[self.position]
            self.position += 1
            before = len(self.theory.facts)
            if name in RULES:
                read = (READERS[kind](self, arg) for kind, arg in zip(SIGNATURES[name], args, strict=True))
                if fact := RULES[name](self.theory, *read):
                    self.theory.note(fact.poly, fact.kind)
            self.added.append(range(before, len(self.theory.facts)))
            if name not in RULES:
                require((name, len(args)) in (("meet", 1), ("assume", 0)), f"there is no rule {name!r}")
                return self.fact(args[0]) if args else None

    def fact(self, number: Any) -> Fact:
        return self.theory.facts[_whole(number)]

    def coefficient(self, text: Any) -> coefficients.Coefficient:
        value = coefficients.parse(_string(text))
        if isinstance(value, coefficients.Ratio):
            require(coefficients.atoms(value)[-1] < self.theory.atoms, "there is no such atom")
            require(self.theory.may_divide(value), f"the denominator of {text[:80]} may be zero")
        return value

    def poly(self, data: Any) -> Poly:
        rows, cols, terms = data
        require(max(_whole(rows), _whole(cols)) < len(self.theory.sizes), "there is no such size")
        require(all(self.theory.end(rows, _string(word)) == cols for word in terms), "a word does not fit")
        return Poly(rows, cols, collected((word, self.coefficient(c)) for word, c in terms.items()))


def _whole(value: Any) -> int:
    require(type(value) is int and value >= 0, "a whole number is needed")
    return int(value)


def _string(value: Any) -> str:
    require(type(value) is str, "a string is needed")
    return str(value)


READERS: dict[str, Callable[[Replay, Any], Any]] = {
    "int": lambda _, data: _whole(data),
    "str": lambda _, data: _string(data),
    "Coefficient": Replay.coefficient,
    "Poly": Replay.poly,
    "list[Poly]": lambda replay, data: [replay.poly(poly) for poly in data],
    "Fact": Replay.fact,
    "list[Fact]": lambda replay, data: [replay.fact(number) for number in data],
    "Term": lambda replay, data: Term(_string(data[0]), tuple(map(replay.poly, data[1]))),
    "Combination": lambda replay, data: [
        (replay.coefficient(c), _string(left), replay.fact(number), _string(right))
        for c, left, number, right in data
    ],
}
