"""`sevens import`."""

from pathlib import Path
from typing import Annotated

from ..support.errors import UserError
from ..support.files import unused_path
from . import flags
from .output import suggest_match


def command(
    model: Path,
    /,
    *,
    out: Path | None = None,
    players: Annotated[tuple[int, ...], flags.NUMBERS] = (4,),
    view: str | None = None,
    reward: str | None = None,
    rule_flags: flags.RuleFlags = flags.NO_RULE_FLAGS,
    skip: str = "forced",
    illegal: str = "substitute",
) -> None:
    """Turn a stock MaskablePPO zip into a policy file.

    The zip does not hold the environment's options, so give those that were not the defaults.

    Parameters
    ----------
    model
        The zip that MaskablePPO.save() wrote.
    out
        The new policy file; by default beside the zip.
    players
        The table sizes that it was trained at; by default, 4.
    view
        contest or history; by default, the one that fits its input.
    reward
        win, cards, pips or places; by default, that of the rules.
    skip
        The turns that it was not asked about: nothing, passes or forced.
    illegal
        substitute or raise.
    """
    from ..agents.policy_file import write_policy
    from ..train.sb3.stock_zip import import_zip

    if out and out.exists():
        raise UserError(f"{out} already exists. Give --out the name of a new file.")
    if out and out.suffix in (".zip", ".py"):
        raise UserError(f"{out} would not be taken for a policy. End --out in .safetensors.")
    options = {"players": players, "reward": reward, "rules": rule_flags.chosen(), "skip": skip}
    policy = import_zip(model, options | {"illegal": illegal} | ({"view": view} if view else {}))
    out = out or unused_path(model.with_suffix(".safetensors"))
    write_policy(policy, out)
    print(f"The policy is {out}.")
    suggest_match(str(out), policy.options.rules)
