"""Expressions, statements, claims and verdicts: immutable data that the rest of the workbench reads."""
