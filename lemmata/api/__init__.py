"""The functions that an author calls at once: `check`, `evaluate` and `sample`."""
