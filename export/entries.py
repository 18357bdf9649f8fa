"""Exporting a policy: what can be exported, and as what."""

import os
from pathlib import Path

from ..agents import load
from ..agents.agent import Agent
from ..agents.loading import AgentLike
from ..agents.mixture import Mixing
from ..agents.policy import Policy, overrides_play
from ..agents.sb3_models import ModelPlayer
from ..support.errors import UserError, check_choice
from ..support.option_advice import option, option_set_to, spelled
from ..support.outputs import check_output, write_outputs
from .contest.moving import check_fits_protocol


def export(
    agent: AgentLike,
    lang: str,
    out: str | os.PathLike[str],
    *,
    author: str = "",
    website: str = "",
    force: bool = False,
) -> list[Path]:
    """Write a policy or a MaskablePPO model into `out`, and return the files, the main one first.

    `lang` is `cpp`, `java`, `csharp` or `python` for a contest entry, `module` for one Python file
    that needs only NumPy, or `onnx` for a model.
    `author` and `website` go into the entry's header comment, or the model's metadata.

    An earlier export in `out` is replaced. Files that it did not write, or that have been
    edited since, are replaced only with `force`.
    """
    # Checking a bot and making a move need none of these.
    from .onnx.model import onnx_model
    from .source.files import SOURCE_LANGUAGES, entry_files
    from .source.module import MODULE_FILE, module_source
    from .source.steps import describe

    check_choice("The language", lang, [*SOURCE_LANGUAGES, "module", "onnx"])
    policy = _policy_of(load(agent))
    as_module = f"Export it with {option_set_to('lang', 'module')}"
    if lang == "module":
        if Path(out).suffix == ".py":
            raise UserError(f"{option('out')} names the folder for {MODULE_FILE}, and not a file.")
        files = {MODULE_FILE: module_source(policy, author, website)}
    elif lang == "onnx":
        files = {"policy.onnx": onnx_model(policy, author, website)}
    else:
        check_fits_protocol(policy, f"{as_module}.")
        if policy.sample:
            raise UserError(
                f"{policy.name} samples its moves, and an entry always lays its best-scored card. "
                f"{as_module}, or add ,greedy to its name."
            )
        files = entry_files(describe(policy), lang, author, website)
    folder, forced = Path(out).expanduser(), spelled(command="--force", python="force=True")
    for name in () if force else files:
        check_output(folder / name, f"Choose another {option('out')}, or replace it with {forced}.")
    return write_outputs(folder, files, force=force)


def _policy_of(agent: Agent) -> Policy:
    if isinstance(agent, ModelPlayer):
        from .actors import actor_of

        return actor_of(agent)
    if isinstance(agent, Mixing):
        raise UserError(
            f"{agent.name} keeps to one member for a whole game, and an export is asked move by "
            "move, with nothing that tells one game from the next. Export a member, or fit a "
            "policy with `sevens distil`."
        )
    if not isinstance(agent, Policy):
        raise UserError(
            f"{agent.name} is not a trained policy, and only those can be exported. Name champion, "
            "a run folder or a policy file. `sevens distil` fits a policy to any agent."
        )
    if overrides_play(agent):
        raise UserError(
            f"{agent.name} chooses its moves with code of its own, and an export holds only a "
            "network. `sevens distil` fits a policy to any agent."
        )
    return agent
