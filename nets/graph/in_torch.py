"""Running a graph in torch, for training and for ONNX. Its weights are then a module's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...rules.cards import PASS
from ..actions import NO_ACTION, PADDING
from ..compiled.row_sums import sum_rows
from ..features.feature import (
    MEMBERS,
    PAIR_OF_CARD,
    PAIRS,
    RIVALS,
    Feature,
    Level,
    grid,
    links,
    members,
)
from . import operations as ops
from .blocks import CardSlots
from .operations import Numbers, Value
from .outline import Named, Outline

_OWNERS_OF_PAIRS = {
    level: links(level, Level.CARD) for level in (Level.POSITION, Level.SUIT, Level.ARM)
}


@dataclass(frozen=True)
class _Rows:
    """A sum of a table's rows that is not yet worked out: it is cheaper to map the table first."""

    table: Tensor
    rows: Tensor
    """[members, k]"""


class TorchPass:
    """One batch on its way through a graph. Each value is [N x members, width].

    `read` has each feature's numbers [N, members x width], by its name. Given `actions`, only those
    are scored, with the help of NumPy and a kernel. Without, it uses torch's operations alone.
    """

    def __init__(
        self,
        outline: Outline,
        weights: Mapping[str, Tensor],
        read: Mapping[str, Tensor],
        actions: Tensor | None = None,
        rivals: int = RIVALS,
    ) -> None:
        self._rivals = rivals
        self._graph, self._weights = outline.graph, weights
        self._read, self._actions = read, actions
        self._like = next(chain(weights.values(), read.values()))
        self._count = next(iter(read.values())).shape[0]
        self._cards: CardSlots | None = None
        self._spare: set[Value] = set()
        if actions is not None and outline.graph.scores.level == Level.CARD:
            # NumPy takes a fraction of torch's time over so few numbers, and large allocations
            # cost more than the arithmetic.
            self._cards, self._spare = CardSlots(actions.cpu().numpy()), outline.spare
        self._results: dict[Value, Tensor | _Rows] = {}
        for value in outline.values:  # In this order, a deep network needs no deep recursion.
            if not (isinstance(value, ops.Dense) and value in self._spare):
                self._result(value)

    @property
    def logits(self) -> Tensor:
        """[N, 53]: the score of every action, legal or not, in a pass without `actions`."""
        scores = self._tensor(self._graph.scores)
        if self._graph.scores.level == Level.POSITION:
            return scores
        cards = scores.reshape(-1, len(PAIRS))[:, self._indices(PAIR_OF_CARD)]
        passing = self._graph.pass_score
        return torch.cat([cards, self._tensor(passing) if passing else cards[:, :1] * 0], dim=1)

    @property
    def scores(self) -> Tensor:
        """[N, SLOTS]: the scores of the `actions`, with NO_ACTION where they are PADDING."""
        actions, cards, passing = self._actions, self._cards, self._graph.pass_score
        assert actions is not None
        if cards is None:
            return of_slots(self.logits, actions)
        blank = self._numbers(np.where(cards.passes, np.float32(0), np.float32(NO_ACTION)))
        scored = self._tensor(self._graph.scores).flatten()
        scores = blank.flatten().scatter(0, self._indices(cards.slots), scored).view_as(blank)
        return torch.where(actions == PASS, self._tensor(passing), scores) if passing else scores

    def _result(self, value: Value) -> Tensor | _Rows:
        if value not in self._results:
            self._results[value] = self._worked_out(value)
        return self._results[value]

    def _worked_out(self, value: Value) -> Tensor | _Rows:
        match value, value.operands:
            case ops.Read(feature=feature), _:
                return self._feature(feature).to(self._like.dtype)
            case ops.Lookup(table=table, feature=feature), _:
                return _Rows(self._numbers(table), self._feature(feature).long())
            case ops.Constant(vector=vector), _:
                return self._numbers(vector).expand(self._count, -1)
            case ops.Gather(level=level), [x]:
                return self._for_cards(x) if level == Level.CARD else self._regrouped(x, level)
            case ops.Dense() as dense, [x]:
                return self._product(x, dense)
            case ops.Add(), [a, b]:
                a, b = (a, b) if a in self._spare else (b, a)
                if a not in self._spare:
                    return self._tensor(a) + self._tensor(b)
                if isinstance(b, ops.Dense) and b in self._spare and not b.has_bias:
                    factors = self._tensor(b.operands[0]), self._numbers(b.matrix)
                    return self._tensor(a).addmm_(*factors)
                return self._tensor(a).add_(self._tensor(b))
            case ops.Multiply(), [a, b]:
                return self._tensor(a) * self._tensor(b)
            case ops.Activate(function="relu"), [x] if x in self._spare:
                return self._tensor(x).relu_()
            case ops.Activate(function=function), [x]:
                activated: Tensor = getattr(functional, function)(self._tensor(x))
                return activated
            case ops.Normalize(epsilon=epsilon), [x]:
                return functional.layer_norm(self._tensor(x), [x.width], eps=epsilon)
            case ops.Slice(start=start, stop=stop), [x]:
                return self._tensor(x)[:, start:stop]
            case ops.Join(), parts:
                return torch.cat([self._tensor(part) for part in parts], dim=1)
        raise NotImplementedError(f"Torch has no operation {type(value).__name__}.")

    def _product(self, x: Value, dense: ops.Dense) -> Tensor:
        matrix, source = self._numbers(dense.matrix), self._result(x)
        bias = self._numbers(dense.bias) if dense.has_bias else None
        if not isinstance(source, _Rows):
            return source @ matrix if bias is None else torch.addmm(bias, source, matrix)
        # Each member sums the same number of rows, so each row takes its share of the bias.
        table, rows = source.table @ matrix, source.rows
        return self._sum(table if bias is None else table + bias / rows.shape[1], rows)

    def _for_cards(self, x: Value) -> Tensor | _Rows:
        """A `Gather` to the cards."""
        source = self._result(x)
        numbers = source.rows if isinstance(source, _Rows) else source
        if self._cards is None:
            own = _OWNERS_OF_PAIRS[x.level]
            each = numbers.reshape(-1, MEMBERS[x.level], numbers.shape[1])
            picked = each.index_select(1, self._indices(own.ravel()))
        elif isinstance(source, _Rows):
            own = self._cards.owners[x.level]
            picked = numbers.index_select(0, self._indices(own.ravel()))
        else:
            return sum_rows(source, self._indices(self._cards.owners[x.level]))
        picked = picked.reshape(-1, own.shape[1], numbers.shape[1])
        if isinstance(source, _Rows):
            return _Rows(source.table, picked.flatten(1))
        return picked.sum(1)

    def _regrouped(self, x: Value, level: Level) -> Tensor | _Rows:
        """Any other `Gather`: along each axis of the levels' grids, a sum or a repetition."""
        (rivals, parts), (new_rivals, new_parts) = (grid(n, self._rivals) for n in (x.level, level))
        source, shared = self._result(x), min(parts, new_parts)
        if isinstance(source, _Rows) and rivals == new_rivals and parts > new_parts:
            summed = parts // new_parts * source.rows.shape[1]
            return _Rows(source.table, source.rows.reshape(-1, summed))
        numbers = self._tensor(x).reshape(-1, rivals, shared, parts // shared, x.width)
        if axes := [1] * (rivals > new_rivals) + [3] * (parts > new_parts):
            numbers = numbers.sum(axes, keepdim=True)
        return numbers.expand(-1, new_rivals, -1, new_parts // shared, -1).reshape(-1, x.width)

    def _feature(self, feature: Feature) -> Tensor:
        numbers, used = self._read[feature.name], members(feature.level, self._rivals)
        if used < MEMBERS[feature.level]:
            numbers = numbers[:, : used * feature.width]
        return numbers.reshape(-1, feature.width)

    def _tensor(self, value: Value) -> Tensor:
        result = self._result(value)
        return self._sum(result.table, result.rows) if isinstance(result, _Rows) else result

    def _sum(self, table: Tensor, rows: Tensor) -> Tensor:
        if self._actions is not None:
            return sum_rows(table, rows)
        picked = table.index_select(0, rows.flatten())
        return picked.reshape(-1, rows.shape[1], table.shape[1]).sum(1)

    def _numbers(self, numbers: Numbers) -> Tensor:
        if isinstance(numbers, Named):
            weight: Tensor = numbers.of(self._weights[numbers.name])
            return weight
        return torch.as_tensor(numbers, dtype=self._like.dtype, device=self._like.device)

    def _indices(self, indices: np.ndarray) -> Tensor:
        return torch.as_tensor(indices, device=self._like.device)


def of_slots(logits: Tensor, actions: Tensor) -> Tensor:
    """[N, SLOTS]: the logits [N, 53] of `actions`, with NO_ACTION where they are PADDING."""
    return logits.float().gather(1, actions.clamp(min=0)).masked_fill(actions == PADDING, NO_ACTION)
