"""What can go wrong in a manuscript: with the whole file, or with one step."""


class ManuscriptError(ValueError):
    """The file cannot be read at all. The text starts with "file:line: "."""


class Fault(Exception):
    """One side of a step has no meaning for us."""

    status: str


class Unread(Fault):
    """The notation is ambiguous or is not one that we read. The mathematics may well be right."""

    status = "unread"


class Mistake(Fault):
    """The notation is read, but a name is undeclared or the shapes do not fit."""

    status = "error"
