"""The error that stands for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake in what the user gave us. Its text is one line: the cause, then the cure."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' if `word` is close to a known one, else nothing."""
    close = get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def check_choice(what: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not one of `choices`."""
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        raise UserError(
            f"{what} must be one of {', '.join(known)}, not {value!r}."
            + suggestion(str(value), known)
        )


def check_version(what: str, found: object, newest: int) -> None:
    """Refuse stored data whose format version this release cannot read."""
    if found is None:
        raise UserError(f"{what} is damaged: it has no format version.")
    if type(found) is not int or found < 1:
        raise UserError(f"{what} is damaged: its version must be a number like 1, not {found!r}.")
    if found > newest:
        raise UserError(
            f"{what} has format version {found}, and this release reads up to {newest}. "
            "Upgrade sevens."
        )
