"""Modules as users write them."""

import warnings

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


class Mixed(nn.Module):
    """Another network, with a linear correction."""

    def __init__(self, inner):
        super().__init__()
        self.inner, self.linear = inner, nn.Linear(104, 53)

    def forward(self, seen):
        return self.inner(seen) + self.linear(seen) / 10


class Adapted(nn.Linear):
    """An adapter that is merged into the weights for evaluation, as LoRA layers are."""

    def __init__(self, size):
        super().__init__(size, 53)
        self.extra, self.merged = nn.Parameter(torch.randn(53, size)), False

    def train(self, mode=True):
        if self.merged == mode:
            self.weight.data += self.extra.data * (-1 if mode else 1)
            self.merged = not mode
        return super().train(mode)

    def forward(self, seen):
        return super().forward(seen) + (0 if self.merged else functional.linear(seen, self.extra))


class AdaptedSine(Adapted):
    def forward(self, seen):
        return super().forward(seen).sin()


class PartlyCompiled(nn.Sequential):
    def __init__(self, size):
        super().__init__(torch.compile(nn.Linear(size, 53), backend="eager"))


class Causal(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.out = nn.Linear(size, 53)
        self.register_buffer("mask", torch.full((8, 8), -torch.inf).triu(1))

    def forward(self, seen):
        x = seen.reshape(-1, 8, 13)
        return self.out(((x @ x.transpose(1, 2) + self.mask).softmax(2) @ x).flatten(1))


class Narrow(nn.Sequential):
    def __init__(self, size):
        super().__init__(nn.Linear(size, 16), nn.Tanh(), nn.Linear(16, 53))
        self.bfloat16()


class Casting(Narrow):
    def forward(self, seen):
        return super().forward(seen.to(torch.bfloat16))


class NarrowLogits(nn.Linear):
    def __init__(self, size):
        super().__init__(size, 53)

    def forward(self, seen):
        return super().forward(seen).bfloat16()


class WithExtraState(nn.Linear):
    def __init__(self, size):
        super().__init__(size, 53)
        self.state = {"scale": float(torch.randn(())) * 5}

    def get_extra_state(self):
        return self.state

    def set_extra_state(self, state):
        self.state = state

    def forward(self, seen):
        return super().forward(seen) * self.state["scale"]


class WeightNormed(nn.Sequential):
    """Both of torch's forms of weight normalisation."""

    def __init__(self, size):
        with warnings.catch_warnings(action="ignore"):
            older = nn.utils.weight_norm(nn.Linear(size, 16))
        super().__init__(older, nn.ReLU(), nn.utils.parametrizations.weight_norm(nn.Linear(16, 53)))


class Tempered(nn.Module):
    """Its weights do not tell its `turn`."""

    def __init__(self, size, turn=1.0):
        super().__init__()
        self.layer, self.turn = nn.Linear(size, 53), turn

    def forward(self, seen):
        return (self.turn * self.layer(seen)).sin()


def tempered_nine(size):
    return Tempered(size, turn=9.0)


class Restless(Tempered):
    """Now and then it plays at random."""

    def forward(self, seen):
        return super().forward(seen) + 9 * torch.rand(len(seen), 53) * (torch.rand(1) < 0.3)


class ForFour(nn.Module):
    """It reads the history, and fails at a table of more than four."""

    def __init__(self, size):
        super().__init__()
        self.seats = nn.Embedding(4, 53)

    def forward(self, seen):
        return self.seats(nets.turns(seen).seats).mean(1)
