"""A network for three players and up to two suits of six ranks, with the history view.

sevens train --network examples/small_deck_net.py:Net --view history --players 3 --suits 2 --ranks 6

An observation has room for 52 cards and seven seats, so on a small deck most of it is always 0.
Leaving that out is several times quicker. The order of play is a small fraction for each card,
which a network reads far better as one input for each card and turn.
"""

import torch
from torch import nn

from sevens.rules import Rules

CARDS = [card for card in range(52) if Rules(suits=2, ranks=6).deck >> card & 1]
# Where the parts of an observation start; docs/environments.md has the layout.
HAND, LAID_BY, RULED_OUT, LAID_WHEN, STANDING = 0, 104, 475, 839, 891


class Net(nn.Module):
    def __init__(self, size, width=128):
        super().__init__()
        starts = [HAND, LAID_BY, LAID_BY + 52, LAID_BY + 104, RULED_OUT + 52, RULED_OUT + 104]
        columns = [start + card for start in starts for card in CARDS] + [*range(STANDING, size)]
        self.register_buffer("columns", torch.tensor(columns))
        self.register_buffer("when", LAID_WHEN + torch.tensor(CARDS))
        self.register_buffer("turns", torch.arange(1, 9) / 52)
        self.layers = nn.Sequential(
            nn.Linear(len(columns) + len(CARDS) * len(self.turns), width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, 53),
        )

    def forward(self, observations):
        laid_then = (observations.index_select(1, self.when)[:, :, None] - self.turns).abs() < 1e-3
        seen = [observations.index_select(1, self.columns), laid_then.flatten(1).float()]
        return self.layers(torch.cat(seen, dim=1))


class WideNet(Net):
    def __init__(self, size):
        super().__init__(size, width=256)
