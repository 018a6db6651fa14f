"""Reads a condition, in signs or in words, as an assumption."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import sympy

from lemmata.language.constructors import matrix
from lemmata.language.matrices import PROPERTIES, Matrix, as_matrix, multiply
from lemmata.language.preconditions import list_property_conditions
from lemmata.language.scalars import Dim
from lemmata.language.statement_constructors import equal
from lemmata.manuscript import command_tables as v
from lemmata.manuscript.assumptions import Assumption, conjoin
from lemmata.manuscript.atoms import Atom, atoms, closing, descend, spelled, split
from lemmata.manuscript.display_splitter import Formula, Side
from lemmata.manuscript.errors import Fault, Unread
from lemmata.manuscript.formula_kinds import collect_symbols, is_index_range, is_real_space
from lemmata.manuscript.names import collect_names, is_name
from lemmata.manuscript.scope import Opaque, Scope
from lemmata.manuscript.statement_builder import as_faults, hypothesis, read
from lemmata.manuscript.tokenizer import tokens

#: Words and formulas, in the order in which they are written.
Items = Sequence[str | Formula]

#: The words of a condition that restrict nothing.
FILLERS = (v.CONDITIONS | v.QUALIFIERS) - {"otherwise", "else", "unless", "except"} | {
    *("all", "any", "each", "every", "arbitrary", "that", "to", "is", "are", "be", "being", "has", "have"),
    *("a", "an", "the", "both", "real", "square", "matrix", "matrices", "vector", "vectors", "scalar"),
    *("scalars", "number", "numbers", "of", "holds", "we", "also", "fixed", "conformable", "(", ":", ";"),
    *("assumption", "condition", "hypothesis", "two", "value", "values", "same", "size", "dimensions"),
    # Every step is checked only where its inverses exist.
    *("inverse", "inverses", "exist", "exists", "sides", "defined", "well-defined", "well", "they", "it"),
}
_PROPERTIES = (*PROPERTIES, *v.SCALAR_SIGNS, "idempotent", "commute")
_WORD_CODES = {"and": "&", ",": "&", "or": "|", "not": "!", "unless": "!", "except": "!"}
# A condition is matched as a string: N for names, P for a property, R for a relation, and the codes above.
_CLAUSE = re.compile(r"!?R|N(&N)*P(&*P)*(?!P*N)|P(&*P)*N(&N)*(?!P)|N|&")
_COMPLEMENTS = {"=": r"\ne", r"\ne": "=", "<": r"\ge", r"\ge": "<", ">": r"\le", r"\le": ">"}
_SIGNED_SETS = {
    **dict.fromkeys((r"\mathbb{R}^{+}", r"\mathbb{R}_{++}", r"\mathbb{R}^{++}", r"\mathbb{R}_{>0}"), ">"),
    **dict.fromkeys((r"\mathbb{R}_{+}", r"\mathbb{R}_{\ge0}"), r"\ge"),
}
_MATRIX_CONE = re.compile(r"\\math(?:bb|bf|cal)\{S\}(?:_\{(\+\+?)\})?\^\{\w+\}")


def read_condition(items: Items, scope: Scope) -> Assumption:
    """Never raises: what is not read becomes the assumption's `unread`."""
    if _is_description(items, scope):
        return Assumption()
    coded = list(_encode_items(items))
    codes = "".join(code for code, _ in coded).strip("&")
    try:
        if "|" in codes and re.search(r"[RP]&+[RNP]", codes):
            raise Unread('it mixes "and" with "or"')
        alternatives: list[list[tuple[str, str | Formula]]] = [[]]
        for pair in coded:
            alternatives += [[]] * (pair[0] == "|")
            alternatives[-1] += [pair] * (pair[0] != "|")
        if len(alternatives) > 1 and any({"N", "&"} >= {code for code, _ in each} for each in alternatives):
            raise Unread('it has "or" between names')
        return reduce(Assumption.__or__, (_read_conjunction(each, scope) for each in alternatives))
    except Fault as fault:
        found = [atom for item in items if isinstance(item, Formula) for atom in item.atoms]
        return _build_unread(str(fault), found, scope)


def read_link(left: Side, sign: str, right: Side, scope: Scope) -> Assumption:
    """One relation of a condition. Its left side may list names, and its right side values."""
    try:
        subjects = [Side(part) for part in split(left.atoms, ",")]
        if len({isinstance(read(each, scope).value, Matrix) for each in subjects}) > 1:
            subjects = subjects[-1:]  # As in "for all x, a > 0".
        if sign == r"\in":
            return conjoin(_read_membership(each, right, scope) for each in subjects)
        values = _list_values(right.atoms)
        if (
            sign == "="
            and _counts_up(values)
            and all(isinstance(read(each, scope).value, Dim) for each in subjects)
        ):
            sign, values = r"\ge", values[:1]
        if sign == "=":
            return conjoin(_read_choice(each, values, scope) for each in subjects)
        return conjoin(_assume(each, sign, value, scope) for each in subjects for value in values)
    except Fault as fault:
        return _build_unread(str(fault), [*left.atoms, *right.atoms], scope)


def _is_description(items: Items, scope: Scope) -> bool:
    """Whether the words restrict no symbol, as "where A is the design" and "with probability 1" do not."""
    words = [item for item in items if isinstance(item, str)]
    formulas = [item for item in items if isinstance(item, Formula)]
    if any(formula.signs for formula in formulas) or has_property(words) or v.CASE_WORDS.intersection(words):
        return False
    is_about_symbol = any(collect_symbols(formula.atoms, scope) for formula in formulas)
    return "for" not in words and ("the" in words or not is_about_symbol)


def _build_unread(reason: str, found: list[Atom], scope: Scope) -> Assumption:
    if any(isinstance(scope.names.get(name), Opaque) for name in collect_names(found, scope)):
        return Assumption.from_unread(reason)
    mentioned = collect_symbols(found, scope)
    # Two matrices are not related by sharing a size.
    return Assumption.from_unread(
        reason, {each for each in mentioned if not isinstance(each, Dim)} or mentioned
    )


def _encode_items(items: Items) -> Iterator[tuple[str, str | Formula]]:
    words: list[str] = []
    for item in (*items, Formula()):
        if isinstance(item, str):
            words.append(item)
            continue
        yield from _encode_words(words)
        words = []
        is_shape = any(atom.text == r"\times" for atom in item.atoms)
        if item.signs or (item.atoms and not is_shape):
            yield "R" if item.signs else "N", item


def _encode_words(words: list[str]) -> Iterator[tuple[str, str]]:
    text = re.sub(
        r"\band (for|if|when)\b(?! (all|any|each|every)\b)", "or", v.normalize_property(" ".join(words))
    )
    for word in re.findall("|".join([*(rf"\b{name}\b" for name in _PROPERTIES), r"\S+"]), text):
        if word not in FILLERS:
            yield "P" if word in _PROPERTIES else _WORD_CODES.get(word, "?"), word


def has_only_known_words(words: list[str]) -> bool:
    return all(code != "?" for code, _ in _encode_words(words))


def has_property(words: list[str]) -> bool:
    return any(code == "P" or word in v.PREDICATES for code, word in _encode_words(words))


def _read_conjunction(coded: list[tuple[str, str | Formula]], scope: Scope) -> Assumption:
    codes, parts, index = "".join(code for code, _ in coded), [], 0
    while index < len(coded):
        if not (clause := _CLAUSE.match(codes, index)):
            unknown = next((item for code, item in coded if code == "?"), coded[index][1])
            raise Unread(f'"{unknown}" is not understood there')
        items = [item for code, item in coded[index : clause.end()] if code in "RNP"]
        formulas = [item for item in items if isinstance(item, Formula)]
        if clause[0].endswith("R"):
            parts.append(_read_relation(formulas[0], scope, is_negated=clause[0] == "!R"))
        else:
            subjects = [Side(part) for each in formulas for part in split(each.atoms, ",")]
            parts += [_read_property(subjects, item, scope) for item in items if isinstance(item, str)]
            if "P" not in clause[0] and not all(_is_name_or_dots(each.atoms) for each in subjects):
                raise Unread(f"{spelled(formulas[0].atoms)} is no relation")
        index = clause.end()
    return conjoin(parts)


def _is_name_or_dots(found: list[Atom]) -> bool:
    return len(found) == 1 and (is_name(found[0]) or found[0].text == r"\dots")


def _read_relation(formula: Formula, scope: Scope, is_negated: bool) -> Assumption:
    if is_index_range(formula, scope):
        return Assumption()
    if not is_negated:
        return conjoin(read_link(left, sign.relation, right, scope) for left, sign, right in formula.links)
    (left, sign, right), *others = formula.links
    if others or sign.relation not in _COMPLEMENTS or isinstance(read(left, scope).value, Matrix):
        raise Unread("only the negation of one relation between scalars is read")
    return _assume(left, _COMPLEMENTS[sign.relation], right, scope)


def _read_property(subjects: list[Side], name: str, scope: Scope) -> Assumption:
    values = [read(side, scope).value for side in subjects]
    if name == "nonzero" or (
        name in v.SCALAR_SIGNS and not any(isinstance(value, Matrix) for value in values)
    ):
        return conjoin(_assume(each, v.SCALAR_SIGNS[name], _build_zero(each), scope) for each in subjects)
    if name in v.SCALAR_SIGNS or not all(isinstance(value, Matrix) for value in values):
        raise Unread(f'"{name}" is not read of {spelled(subjects[0].atoms)}')
    with as_faults():
        if name == "commute":
            pairs = ((a, b) for index, a in enumerate(values) for b in values[:index])
            relations = [equal(multiply(a, b), multiply(b, a)) for a, b in pairs]
        elif name == "idempotent":
            relations = [equal(multiply(value, value), value) for value in values]
        else:
            models = [(as_matrix(matrix("M", *value.shape, name)), value) for value in values]
            relations = [
                relation for model, value in models for relation in list_property_conditions(model, value)
            ]
    return Assumption((tuple(each for each in relations if each is not sympy.true),))


def _read_membership(subject: Side, collection: Side, scope: Scope) -> Assumption:
    found, text = collection.atoms, spelled(collection.atoms)
    if is_real_space(collection) or (text == r"\mathbb{N}" and isinstance(read(subject, scope).value, Dim)):
        return Assumption()
    if text in _SIGNED_SETS:
        return _assume(subject, _SIGNED_SETS[text], _build_zero(subject), scope)
    if is_real_space(Side(found[:1])) and re.fullmatch(
        r"(\\setminus|\\backslash|-)\\\{0\\\}", spelled(found[1:], ("bold",))
    ):
        return _assume(subject, r"\ne", _build_zero(subject), scope)
    if len(found) > 2:  # ]0, 1[ is (0, 1).
        ends = [
            replace(found[0], text=found[0].text.replace("]", "(")),
            replace(found[-1], text=found[-1].text.replace("[", ")")),
        ]
        found = [ends[0], *found[1:-1], ends[1]]
    if cone := _MATRIX_CONE.fullmatch(text):
        name = {None: "symmetric", "+": "positive semidefinite", "++": "positive definite"}[cone[1]]
        return _read_property([subject], name, scope)
    if found and closing(found, 0) == len(found) - 1 and found[-1].is_bare:
        brackets, bounds = found[0].text + found[-1].text, split(found[1:-1], ",")
        if brackets == r"\{\}":
            return _read_choice(subject, _list_values(found[1:-1]), scope)
        if len(bounds) == 2 and brackets in ("[]", "[)", "(]", "()"):
            signs = (">" if brackets[0] == "(" else r"\ge", "<" if brackets[1] == ")" else r"\le")
            return conjoin(
                _assume(subject, sign, Side(bound), scope)
                for sign, bound in zip(signs, bounds, strict=True)
                if not any(atom.text == r"\infty" for atom in descend(bound))
            )
    raise Unread(f"the set {text} is not read")


def _list_values(found: list[Atom]) -> list[Side]:
    r"""The values of "1, -1" or of "\pm 1"."""
    values = []
    for part in split(found, ","):
        if len(part) > 1 and part[0].text == r"\pm" and not any(atom.text in "+-" for atom in part):
            values += [Side(part[1:]), Side([Atom("-", part[0].token), *part[1:]])]
        else:
            values.append(Side(part))
    return values


def _counts_up(values: list[Side]) -> bool:
    """Whether the values are consecutive numbers and then dots, as in "2, 3, ..."."""
    *numbers, last = (spelled(value.atoms) for value in values)
    if last != r"\dots" or not numbers or not re.fullmatch("[0-9]{1,9}", numbers[0]):
        return False
    return numbers == [str(int(numbers[0]) + index) for index in range(len(numbers))]


def _read_choice(subject: Side, values: list[Side], scope: Scope) -> Assumption:
    return reduce(Assumption.__or__, (_assume(subject, "=", value, scope) for value in values))


def _assume(left: Side, sign: str, right: Side, scope: Scope) -> Assumption:
    return Assumption(((hypothesis(left, sign, right, scope)[0],),))


def _build_zero(beside: Side) -> Side:
    return Side(atoms(tokens("0", beside.atoms[0].token)))
