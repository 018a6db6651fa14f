"""What has to hold of the symbols before a statement means anything."""

from __future__ import annotations

import sympy
from sympy import Basic
from sympy.logic.boolalg import Boolean

from lemmata.language.constructors import diag, table
from lemmata.language.distributions import Support
from lemmata.language.matrices import (
    ConstantMatrix,
    Identity,
    Matrix,
    MatrixProduct,
    MatrixSymbol,
    ScalarMultiple,
    Slice,
    Transpose,
    Zeros,
    as_matrix,
    unwrap_scalar,
)
from lemmata.language.node import find_nodes, walk_tree
from lemmata.language.nodes import Rank
from lemmata.language.probability import RandomVariable
from lemmata.language.scalars import Dim, Scalar
from lemmata.language.statements import AtMost, Equal, Less


def list_declared_relations(*exprs: Basic) -> list[Boolean]:
    """The relations that follow from the declarations: bounds on scalars, and shapes that a rank needs."""
    relations = []
    for node in walk_tree(*exprs):
        if isinstance(node, Scalar) and node.above != -sympy.oo:
            relations.append(sympy.Gt(node, node.above, evaluate=False))
        elif isinstance(node, MatrixSymbol):
            if node.properties & {"full column rank", "orthonormal columns"}:
                relations.append(node.rows >= node.cols)
            if "full row rank" in node.properties:
                relations.append(node.cols >= node.rows)
    return _drop_trivial(relations)


def list_property_conditions(symbol: Basic, value: Matrix) -> list[Basic]:
    """What `value` has to meet to stand for `symbol`, as links and relations."""
    number = unwrap_scalar(value)
    if isinstance(symbol, Scalar):
        return [] if symbol.above == -sympy.oo else _drop_trivial([number > symbol.above])
    if isinstance(symbol, Dim):
        return _drop_trivial([number >= 1, sympy.Eq(number, sympy.floor(number))])
    transposed, zero = Transpose(value), Zeros(*value.shape)
    builders = {
        "symmetric": lambda: Equal(value, transposed),
        "positive definite": lambda: Less(zero, value),
        "positive semidefinite": lambda: AtMost(zero, value),
        "diagonal": lambda: Equal(value, as_matrix(diag(table(lambda i, _: value[i, i], value.rows, 1)))),
        "orthogonal": lambda: Equal(MatrixProduct(transposed, value), Identity(value.cols)),
        "orthonormal columns": lambda: Equal(MatrixProduct(transposed, value), Identity(value.cols)),
        "invertible": lambda: sympy.Eq(Rank(value), value.rows),
        "full row rank": lambda: sympy.Eq(Rank(value), value.rows),
        "full column rank": lambda: sympy.Eq(Rank(value), value.cols),
    }
    return (
        [builders[name]() for name in sorted(symbol.properties)] if isinstance(symbol, MatrixSymbol) else []
    )


def list_presuppositions(*exprs: Basic) -> list[Boolean]:
    """The relations without which a size, a slice or a random symbol's distribution does not exist.

    They are assumed, as inverses are, and a verdict lists those that the hypotheses do not imply.
    """
    relations = []
    for node in walk_tree(*exprs):
        if isinstance(node, MatrixSymbol | Identity | ConstantMatrix | Slice):
            relations += [length >= 1 for length in node.shape if not length.is_Atom]
        if isinstance(node, Slice):
            relations += [node.row_start >= 0, node.column_start >= 0]
            relations += [node.row_stop <= node.matrix.rows, node.column_stop <= node.matrix.cols]
        if isinstance(node, RandomVariable):
            # The sampler checks random parameters, draw by draw.
            relations += [x for x in node.distribution.constraints if not find_nodes(RandomVariable, x)]
    return _drop_trivial(relations)


def list_scale_conditions(*exprs: Basic) -> list[AtMost]:
    """That each scale of a random symbol is semidefinite, unless it is declared so. They too are assumed."""
    variables = find_nodes(RandomVariable, *exprs)
    scales = dict.fromkeys(scale for x in variables for scale in x.distribution.get_scales().values())
    return [AtMost(Zeros(*scale.shape), scale) for scale in scales if not _is_declared_semidefinite(scale)]


def _is_declared_semidefinite(scale: Matrix) -> bool:
    match scale:
        case MatrixSymbol():
            return bool(scale.properties & {"positive definite", "positive semidefinite"})
        case RandomVariable():
            return scale.distribution.get_support() is Support.SEMIDEFINITE
        case ScalarMultiple():
            return bool(scale.scalar.is_nonnegative) and _is_declared_semidefinite(scale.matrix)
    return isinstance(scale, Identity)


def _drop_trivial(relations: list[Boolean]) -> list[Boolean]:
    return [relation for relation in dict.fromkeys(relations) if relation is not sympy.true]
