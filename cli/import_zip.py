"""`sevens import`."""

from pathlib import Path
from typing import Annotated

from ..support.errors import UserError
from ..support.writing import unused_path
from . import flags
from .output import suggest_match


def command(
    model: Path,
    /,
    *,
    out: Path | None = None,
    players: Annotated[tuple[int, ...], flags.NUMBERS] = (),
    view: str | None = None,
    reward: str | None = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    skip: str = "forced",
    illegal: str = "substitute",
) -> None:
    """Turn a stock MaskablePPO zip into a policy file.

    The zip does not hold the rules, so give them if they were not the contest's.

    Parameters
    ----------
    model
        The zip that MaskablePPO.save() wrote.
    out
        The new policy file; by default beside the zip.
    players
        The table sizes that it was trained at, for the record.
    view
        contest or history; by default, the one that fits its input.
    reward
        win, cards, pips or places, for the record.
    skip
        The turns that it was not asked about: nothing, passes or forced.
    illegal
        substitute or raise.
    """
    from ..train.sb3.stock_zip import import_zip

    if out and out.exists():
        raise UserError(f"{out} already exists. Give --out the name of a new file.")
    stated = {"players": players, "view": view, "reward": reward, "skip": skip, "illegal": illegal}
    options = {name: value for name, value in stated.items() if value}
    policy = import_zip(model, options | {"rules": rule_flags.chosen()})
    out = policy.save(out or unused_path(model.with_suffix(".safetensors")))
    print(f"The policy is {out}.")
    suggest_match(str(out), policy.options.rules)
