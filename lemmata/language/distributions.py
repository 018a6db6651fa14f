"""What every distribution declares. The distributions themselves are in `lemmata.distributions`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar, Self

import sympy
from sympy import Basic
from sympy.logic.boolalg import Boolean

from lemmata.language.errors import StatementError
from lemmata.language.matrices import (
    Matrix,
    NamedMatrix,
    Operand,
    Shape,
    as_matrix,
    as_scalar,
    require_square,
)
from lemmata.language.node import Node, walk_tree
from lemmata.language.traits import Linearity, build_polynomial_traits


class ParameterType(Enum):
    SCALAR = auto()
    MATRIX = auto()
    #: A symmetric positive semidefinite matrix.
    SCALE_MATRIX = auto()


@dataclass(frozen=True)
class ParameterSpec:
    name: str
    type: ParameterType

    def convert_value(self, value: Operand) -> Basic:
        return as_scalar(value, self.name) if self.type is ParameterType.SCALAR else as_matrix(value)


class Support(Enum):
    """A set that holds every value of a distribution."""

    REAL = auto()
    #: Symmetric positive semidefinite matrices, or numbers from 0 up.
    SEMIDEFINITE = auto()


class Distribution(Node):
    """Its parameters are keyword-only, and are its attributes. Nothing is inferred from their names.

    A concrete class declares `serial_tag`, `notation` and `parameter_specs`, and these methods:

    - `infer_shape()`: the shape of a value;
    - `get_constraints()`: the relations that its scalar parameters have to meet;
    - `get_support()`: a `Support`.

    An `__init__` without a body shows its parameters to editors and type checkers.
    """

    parameter_specs: ClassVar[tuple[ParameterSpec, ...]]
    infer_shape: Callable[[], Shape]
    get_constraints: Callable[[], list[Boolean]]
    get_support: Callable[[], Support]
    required_attributes = ("notation", "parameter_specs", "infer_shape", "get_constraints", "get_support")
    traits = build_polynomial_traits(Linearity.NONLINEAR, is_equivariant=False)
    shape: Shape

    def __init_subclass__(cls) -> None:
        cls.field_names = tuple(spec.name for spec in getattr(cls, "parameter_specs", ()))
        super().__init_subclass__()

    def __new__(cls, *args: Operand, **parameters: Operand) -> Self:
        _require_finite(parameters)
        parameters = cls.normalize_parameters(parameters)
        if args or set(parameters) != set(cls.field_names):
            raise StatementError(
                f"write {cls.__name__}({', '.join(f'{name}=...' for name in cls.field_names)})"
            )
        return cls.from_args(*(spec.convert_value(parameters[spec.name]) for spec in cls.parameter_specs))

    @classmethod
    def normalize_parameters(cls, parameters: dict[str, Operand]) -> dict[str, Operand]:
        """Converts an alternative parameterisation to the declared one."""
        return parameters

    @property
    def func(self) -> Callable[..., Self]:
        return self.from_args

    def __reduce_ex__(self, protocol: object) -> tuple[Callable[..., Self], tuple[Basic, ...]]:
        return self.from_args, self.args

    def _initialize(self) -> None:
        for name, scale in self.get_scales().items():
            require_square(scale, name)
        self.shape = self.infer_shape()

    def get_scales(self) -> dict[str, Matrix]:
        """The parameters that have to be symmetric and semidefinite, by name."""
        specs = (spec for spec in self.parameter_specs if spec.type is ParameterType.SCALE_MATRIX)
        return {spec.name: getattr(self, spec.name) for spec in specs}

    @cached_property
    def constraints(self) -> list[Boolean]:
        """Those of `get_constraints()` that the declarations of its symbols leave open."""
        return [relation for relation in dict.fromkeys(self.get_constraints()) if relation is not sympy.true]


def _require_finite(parameters: Mapping[str, Operand]) -> None:
    opaque_types = (NamedMatrix, sympy.Symbol, sympy.Sum, sympy.Product, sympy.Integral)
    for name, value in parameters.items():
        leaves = walk_tree(value, stop=opaque_types) if isinstance(value, Basic) else [value]
        if any(isinstance(leaf, float | sympy.Number) and abs(leaf) == math.inf for leaf in leaves):
            raise StatementError(f"the parameter {name}={value} is not finite; use lm.converges for a limit")
