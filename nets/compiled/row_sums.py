"""Summing rows of a table, with a gradient several times faster than torch's on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from ...support.compiled import Floats, Ints, kernel


def sum_rows(table: Tensor, rows: Tensor) -> Tensor:
    """[N, width]: for each line of `rows` [N, k], the sum of those rows of `table`."""
    if table.is_cpu and table.requires_grad and torch.is_grad_enabled() and table.itemsize == 4:
        sums: Tensor = _SumRows.apply(table, rows)  # type: ignore[no-untyped-call]
        return sums
    if not (table.is_cpu or table.is_cuda):  # Other devices may lack a kernel for the bag.
        return table[rows].sum(dim=1)
    return embedding_bag(rows, table, mode="sum")


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor) -> Tensor:
        context.rows, context.size = rows.contiguous().numpy(), len(table)
        return embedding_bag(rows, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        spread = _spread(gradients[0].contiguous().numpy(), context.rows, context.size)
        return torch.from_numpy(spread), None


@kernel
def _spread(gradient: Floats, rows: Ints, size: int) -> Floats:
    spread = np.zeros((size, gradient.shape[1]), np.float32)
    for i in range(len(rows)):
        source = gradient[i]
        for j in range(rows.shape[1]):
            target = spread[rows[i, j]]
            for column in range(len(source)):
                target[column] += source[column]
    return spread
