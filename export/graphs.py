"""A policy's graph, once it has been seen to score as the policy's torch module does."""

import numpy as np

from ..agents.policy import Policy
from ..nets.features.arms import PADDING, legal_actions
from ..nets.graph.operations import Graph
from ..nets.graph.runtime import Runtime
from ..nets.kinds.custom import Custom
from ..nets.kinds.mlp import Flat
from ..support.errors import UserError
from .positions import every_turn


def checked_graph(policy: Policy) -> Graph:
    """The graph to export. Raises `Untraceable` for a user's module that has none."""
    _check_parts(policy)
    graph = policy.model.traced().graph()
    assert graph is not None
    views = every_turn(10, rules=policy.options.rules)
    actions = legal_actions(views.rows)
    legal = actions != PADDING
    expected = policy.model.torch_scores(views, actions)[legal]
    if not np.isfinite(expected).all():
        raise UserError(f"{policy.name} gives scores that are not finite. Train it again.")
    found = Runtime(graph).scores(views.rows, actions)[legal]
    if not np.allclose(found, expected, rtol=1e-3, atol=1e-4 * (1 + np.median(np.abs(expected)))):
        raise UserError(
            f"The graph of {policy.name} does not score as its torch module does, so it was not "
            "exported. The module's forward must depend on its input and its weights alone."
        )
    return graph


def _check_parts(policy: Policy) -> None:
    """Refuse a user's module around a built-in network whose features torch does not compute."""
    from ..nets.networks import Network

    if not isinstance(policy.model.kind, Custom):
        return
    for part in policy.network.modules():
        if isinstance(part, Network) and not isinstance(part.kind, Flat):
            raise UserError(
                f"{policy.name} cannot be exported: its module contains a "
                f"{part.kind.architecture.kind} network, which works out its features outside "
                "torch. Fit a built-in network to it with `sevens distil`, and export that."
            )
