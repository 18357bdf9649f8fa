"""A policy's graph, for the exports that are written from it."""

import numpy as np

from ..agents.policy import Policy
from ..nets.graph.operations import Graph
from ..nets.positions import choices
from ..support.errors import UserError


def checked_graph(policy: Policy) -> Graph:
    """The graph to export. Raises `Untraceable` for a user's module that has none."""
    if not np.isfinite(policy.model.logits(choices(policy.options.rules))).all():
        raise UserError(f"{policy.name} gives scores that are not finite. Train it again.")
    return policy.model.graph()
