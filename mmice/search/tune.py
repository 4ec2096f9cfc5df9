import os


def T(name: str, value: float) -> float:
    return type(value)(os.environ.get("T_" + name, value))
