"""The kernel's one way to say no."""


class Rejected(ValueError):
    """A certificate does not prove its statement. The statement may still be true."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Rejected(fault)
