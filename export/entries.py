"""Exporting a policy: what can be exported, and as what."""

import os
from pathlib import Path
from typing import Any

from ..agents import Agent, load
from ..agents.agent import check_knowledge
from ..agents.hosting.protocol import check_holds
from ..agents.loading import AgentLike
from ..agents.policy import Policy, overrides_play
from ..rules.decoding import LAYOUTS
from ..rules.view_batch import Knowledge
from ..support.errors import UserError, check_choice
from ..support.spelling import option_set_to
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
    """Write a policy or a MaskablePPO model into `out`, and return the files, the main one first.

    `lang` is `cpp`, `java`, `csharp` or `python` for a contest entry, or `onnx` for a model.
    `author` and `website` go into the entry's header comment, or the model's metadata.

    An earlier export in `out` is replaced. Files that it did not write, or that have been
    edited since, are replaced only with `force`.
    """
    # Checking a bot and making a move need none of these.
    from .onnx.model import onnx_model
    from .source.files import SOURCE_LANGUAGES, entry_files
    from .source.steps import describe

    check_choice("The language", lang, [*SOURCE_LANGUAGES, "onnx"])
    policy = _policy_of(agent)
    if policy.sample:
        raise UserError("An exported policy always plays greedily. Leave out the switch 'sample'.")
    if overrides_play(policy):
        raise UserError(
            f"{policy.name} chooses its moves with code of its own, and an export holds only a "
            "network. `sevens distil` fits a policy to any agent."
        )
    if lang == "onnx":
        files = {"policy.onnx": onnx_model(policy, author, website)}
    else:
        check_fits_protocol(policy)
        files = entry_files(describe(policy), lang, author, website)
    return save(files, Path(out).expanduser(), force=force)


def check_fits_protocol(agent: Agent) -> None:
    """Refuse a policy that was trained on more than input.txt holds."""
    if not isinstance(agent, Policy):
        return
    rules = agent.options.rules
    check_holds(rules, f"As an entry, {agent.name}")
    setting = ("finish", "first") if agent.options.view == "contest" else ("view", "contest")
    cure = f"Use champion, or a policy trained with {option_set_to(*setting)}."
    check_knowledge(agent, Knowledge.POSITION, cure)
    if rules.opening != "7D":
        raise UserError(
            f"{agent.name} was trained with the opening '{rules.opening}', but input.txt always "
            "stands for a game that opens with 7D. Train a policy with the opening 7D."
        )


def _policy_of(agent: AgentLike) -> Policy:
    loaded = load(agent)
    if isinstance(loaded, Policy):
        return loaded
    if hasattr(getattr(agent, "policy", agent), "mlp_extractor"):
        return _maskable_ppo_actor(agent)
    raise UserError(
        f"{loaded.name} is not a trained policy, and only those can be exported. Name champion, a "
        "run folder or a policy file. `sevens distil` fits a policy to any agent."
    )


def _maskable_ppo_actor(model: Any) -> Policy:
    """The layers by which a MaskablePPO model, or its policy, chooses."""
    from torch import nn

    actor = getattr(model, "policy", model)
    if model is not actor and model.get_vec_normalize_env() is not None:
        raise UserError("This model learns under VecNormalize, whose statistics no export holds.")
    layers = (actor.pi_features_extractor, actor.mlp_extractor.policy_net, actor.action_net)
    view, rules = LAYOUTS[actor.observation_space.shape[0]]
    return Policy.from_module(nn.Sequential(*layers), view, rules=rules, name=type(model).__name__)
