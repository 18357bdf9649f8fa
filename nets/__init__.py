"""Networks: each kind's torch module and graph, and a runtime that plays graphs without torch."""

from typing import TYPE_CHECKING, Any

from .features.sequences import Turns, turns

if TYPE_CHECKING:
    from torch import nn

    from ..rules.variants import RulesLike

__all__ = ["Turns", "make", "turns"]


def make(
    network: str = "symmetric",
    *,
    view: str = "contest",
    width: int = 32,
    layers: int = 2,
    activation: str = "relu",
    sided: bool = False,
    rules: "RulesLike" = "contest",
    **rule_options: Any,
) -> "nn.Module":
    """A built-in network with fresh weights: a torch module from observations to logits [N, 53].

    `layers` and `activation` shape an `mlp`. The other networks treat the two arms of a suit alike
    unless they are `sided`. `Policy.from_module` makes the module an agent.
    """
    from ..rules.options import Options
    from ..support.errors import check_choice
    from .kinds.registry import KINDS, architecture_for
    from .networks import PlainModule, build_network

    check_choice("network", network, KINDS)
    options = Options(view=view, rules=rules, **rule_options)
    architecture = architecture_for(
        network, width=width, layers=layers, activation=activation, sided=sided
    )
    return PlainModule(build_network(architecture, view, rules=options.rules))
