"""The error that users see."""


class RidecastError(Exception):
    """Something a user can put right. Its message is one line that names the cause."""


def require(holds: object, rule: str) -> None:
    if not holds:
        raise RidecastError(rule)
