"""Modules as users write them."""

import torch
from torch import nn
from torch.nn import functional

from sevens import nets


class Everything(nn.Module):
    """Every operation that a trace takes."""

    def __init__(self, size):
        super().__init__()
        self.first = nn.Sequential(nn.Flatten(), nn.Linear(size, 6), nn.ReLU(inplace=True))
        self.table = nn.Linear(52, 6, bias=False)
        self.norm, self.dropout = nn.LayerNorm(12), nn.Dropout(0.5)
        self.activations = nn.ModuleList(
            [nn.Tanh(), nn.Sigmoid(), nn.SiLU(), nn.ELU(), nn.Softplus(), nn.Mish(), nn.GELU()]
        )
        self.activations.extend([nn.GELU("tanh"), nn.LeakyReLU(0.2)])
        self.gain = nn.Parameter(torch.randn(12))
        self.register_buffer("shift", torch.randn(1, 12))
        self.advantage, self.value = nn.Linear(12, 53), nn.Linear(12, 1)
        nn.init.normal_(self.norm.weight)
        nn.init.normal_(self.norm.bias)

    def forward(self, seen):
        x = torch.cat([self.first(seen.float()), self.table(seen[:, 52:104])], dim=1)
        x = self.norm(x)
        for activation in self.activations:
            x = x + self.dropout(activation(x * self.gain - self.shift)) / 4
        advantage = self.advantage(functional.relu(1 - x) + x.tanh())
        return self.value(-x) + advantage - advantage.mean(dim=1, keepdim=True)


class Recurrent(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.card, self.seat = nn.Embedding(52, 4), nn.Embedding(7, 4)
        self.gru, self.out = nn.GRU(4, 4, batch_first=True), nn.Linear(4, 53)
        self.dropout = nn.Dropout(0.5)

    def forward(self, seen):
        turns = nets.turns(seen)
        states, _ = self.gru(self.card(turns.cards) + self.seat(turns.seats + 0 * turns.skipped))
        return self.out(self.dropout((states * turns.mask[..., None]).sum(1)))


class Changed(nn.Module):
    """A linear layer, and then anything."""

    def __init__(self, change):
        super().__init__()
        self.linear, self.change = nn.Linear(104, 53), change

    def forward(self, seen):
        return self.change(self.linear(seen))
