"""Magnetic mirror descent (Sokota and others, 2023), as an algorithm of your own.

sevens train --algorithm examples/mmd.py:MMD --set tau=0.05
"""

import torch

from sevens.train import Algorithm


class MMD(Algorithm):
    """Each update improves the policy, held near the last one and pulled towards a magnet.

    The magnet is the uniform policy. Its pull makes self-play settle where plain policy gradients
    go round in circles, and the weaker it gets, the nearer to an equilibrium that is.
    """

    tau: float = 0.1
    """The magnet's pull at the start."""
    final_tau: float = 0.02
    """Its pull at the end."""
    step_size: float = 5.0
    """How far one update may go: the inverse of the pull towards the last policy."""
    idle_share: float = 0.0
    """The share that it learns from of the decisions that end alike whatever is played."""

    # Other defaults for some of the usual settings.
    sample: bool = True
    playout: str = "seated"
    batch_size: int = 256
    epochs: int = 4

    def update(self, rollout, batch):
        values, legal = self.tensor(self.action_values(rollout)), self.tensor(rollout.action_masks)
        # Most decisions are idle. In the few of them that are kept, only the magnet pulls.
        taken = values.gather(1, self.tensor(rollout.actions)[:, None])
        matter = (legal & (values != taken)).any(dim=1)
        matter |= torch.rand_like(taken[:, 0]) < self.idle_share
        values, legal = values[matter], legal[matter]
        observations = self.tensor(rollout.observations)[matter]
        log_last = self.tensor(rollout.probabilities)[matter].clamp(min=1e-30).log()
        log_magnet = -legal.sum(dim=1, keepdim=True).log()
        tau, losses = self.scheduled("tau"), []

        for rows in self.minibatches(len(values)):
            logits = self.network(observations[rows]).masked_fill(~legal[rows], -1e9)
            policy, log_policy = logits.softmax(dim=1), logits.log_softmax(dim=1)
            gain = (policy * values[rows]).sum(dim=1)
            from_magnet = (policy * (log_policy - log_magnet[rows])).sum(dim=1)
            from_last = (policy * (log_policy - log_last[rows])).sum(dim=1)
            loss = (-gain + tau * from_magnet + from_last / self.step_size).mean()
            self.descend(loss)
            losses.append(loss.detach())
        return {"loss": torch.stack(losses).mean(), "tau": tau} if losses else {}
