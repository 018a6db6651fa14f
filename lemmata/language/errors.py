"""The error for a mistake in a statement, and the limits past which one is refused."""

MAX_NODES = 20_000
MAX_DEPTH = 100
MAX_MATRIX_EXPONENT = 64
MAX_SCALAR_EXPONENT = 999
MAX_LITERAL_DIGITS = 200
MAX_FLOAT_DIGITS = 12


class StatementError(ValueError):
    """A statement cannot mean anything as written. It is raised at the line that holds the mistake."""
