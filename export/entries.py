"""Exporting a policy: what can be exported, and as what."""

import os
from pathlib import Path

from ..agents import Agent, load
from ..agents.loading import AgentLike
from ..support.errors import UserError, check_choice
from .saving import save


def export(
    agent: AgentLike,
    lang: str,
    out: str | os.PathLike[str],
    *,
    author: str = "",
    website: str = "",
    force: bool = False,
) -> list[Path]:
    """Write a policy into the folder `out`, and return the files, the main one first.

    An earlier export there is replaced. Files that it did not write, or that have been edited
    since, are replaced only with `force`.
    """
    # These need torch, which checking a bot does not.
    from ..agents.policy import Policy
    from .onnx_model import onnx_model
    from .sources import SOURCE_LANGUAGES, entry_files
    from .steps import describe

    check_choice("The language", lang, [*SOURCE_LANGUAGES, "onnx"])
    policy = load(agent)
    if not isinstance(policy, Policy):
        raise UserError(
            f"{policy.name} is not a trained policy, and only those can be exported. Name "
            "champion, a run folder or a policy file."
        )
    check_fits_protocol(policy)
    if policy.sample:
        raise UserError("An exported policy always plays greedily. Leave out the switch 'sample'.")
    if lang == "onnx":
        files = {"policy.onnx": onnx_model(policy, author, website)}
    elif policy.architecture.kind == "custom":
        raise UserError(
            f"{policy.name} has a network of its own, which cannot be written as {lang} source. "
            "Use --lang onnx, or train the symmetric network or an MLP."
        )
    else:
        files = entry_files(describe(policy), lang, author, website)
    return save(files, Path(out).expanduser(), force=force)


def check_fits_protocol(agent: Agent) -> None:
    """Refuse a policy that was trained on more than input.txt holds."""
    options = getattr(agent, "options", None)
    if getattr(options, "view", "contest") != "contest":
        raise UserError(
            f"{agent.name} needs the history of the game, which input.txt does not hold. "
            "Use champion, or a policy trained with --view contest."
        )
    if (opening := getattr(options, "opening", "7D")) != "7D":
        raise UserError(
            f"{agent.name} was trained with the opening '{opening}', but input.txt always stands "
            "for a game that opens with 7D. Train a policy with the opening 7D."
        )
