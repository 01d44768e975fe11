"""How a probe fails on a wrong result. `assert` won't do, because PYTHONOPTIMIZE removes it."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
