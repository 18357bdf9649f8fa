"""Networks: each kind's features and graph, which run in torch and also without it."""

from typing import TYPE_CHECKING, Any

from .features.sequences import Turns, turns

if TYPE_CHECKING:
    from torch import nn

    from ..rules.variants import RulesLike

__all__ = ["Turns", "make", "turns"]


def make(
    network: str = "symmetric",
    *,
    view: str | None = None,
    width: int = 32,
    layers: int = 2,
    activation: str = "relu",
    sided: bool = False,
    rules: "RulesLike" = "contest",
    **options: Any,
) -> "nn.Module":
    """A built-in network with fresh weights: a torch module from observations to logits [N, 53].

    `layers` and `activation` shape an `mlp`. The other networks treat the two arms of a suit alike
    unless they are `sided`, as they are for the `reward` `pips` or a function. `options` are an
    environment's, and `view` is `contest` unless the network needs `history`.
    `Policy.from_module` makes the module an agent.
    """
    from ..rules.options import Options
    from ..support.errors import UserError, check_choice
    from .kinds.registry import KINDS, architecture_for
    from .networks import build_network

    check_choice("network", network, KINDS)
    if network != "mlp" and (layers, activation) != (2, "relu"):
        raise UserError(f"Only an mlp has layers and an activation. Leave them out for {network}.")
    view = view or ("history" if network == "reader" else "contest")
    full = Options(view=view, rules=rules, **options)
    sided = sided or full.reward == "pips" or callable(full.reward)
    architecture = architecture_for(
        network, width=width, layers=layers, activation=activation, sided=sided
    )
    module = build_network(architecture, view, rules=full.rules)
    module.options |= options
    return module
