"""The settings of `exploit`'s response. They stand apart, since `sevens --help` shows them."""

from typing import Any

# The response sees all that a player may, and its playouts meet the real agent.
RESPONDER: dict[str, Any] = {
    "view": "history",
    "advantages": "paired",
    "playout": "seated",
    "batch_size": 512,
    "learning_rate": 5e-4,
    "ent_coef": 0.05,
    "snapshots": 4,
    "evaluations": 4,
}
# Fresh weights have far to go, and nothing to spoil.
FRESH_START: dict[str, Any] = {"learning_rate": 5e-3}
# The algorithm `playouts` seats whom it can, and takes larger steps.
WITH_PLAYOUTS: dict[str, Any] = {"playout": "blocker", "learning_rate": 0.01}
