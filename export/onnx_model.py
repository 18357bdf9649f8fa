"""A policy as an ONNX model."""

import copy
import io
import warnings
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor, nn

from ..agents.policy import TIE, Policy
from ..nets.features import ARM_STATES
from ..nets.networks import NO_CARD, Flat, Network, Symmetric
from ..rules.bits import ARM_LENGTH
from ..rules.cards import ACTIONS, PASS
from ..rules.observations import HAND, TABLE
from ..rules.view_batch import Views
from ..support.errors import UserError
from ..support.user_code import describe
from .positions import every_turn

OPSET = 17
INPUTS = ("observation", "action_mask")


class Greedy(nn.Module):
    """Logits whose argmax is the greedy move: the network's scores, with that move's on top."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        assert isinstance(network, Symmetric | Flat)
        self.scores = _EveryCard(network) if isinstance(network, Symmetric) else network.module

    def forward(self, observation: Tensor, mask: Tensor) -> Tensor:
        playable = mask[:, :PASS]
        cards = torch.where(playable, self.scores(observation)[:, :PASS], NO_CARD)
        passing = playable.float().amax(dim=1, keepdim=True) * NO_CARD
        scores = torch.cat([cards, passing], dim=1)
        best = scores.amax(dim=1, keepdim=True)
        move = (scores >= best - TIE).float().argmax(dim=1, keepdim=True)
        return torch.where(torch.arange(ACTIONS) == move, best + TIE, scores)


class _EveryCard(nn.Module):
    """The symmetric network from observations to [N, 52] scores, in operations that ONNX has.

    A suit has only three scores: those of its low arm, its seven and its high arm.
    """

    def __init__(self, network: Symmetric) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor) -> Tensor:
        network = self.network
        low, high = (network.arm(self._states(observation, side)) for side in (0, 1))
        suits = network.suit(low + high).relu()  # [N, 4, width]
        context = network.context(suits.sum(dim=1, keepdim=True)).relu()
        own = torch.cat([low + low, low + high, high + high], dim=1)  # [N, 12, width]
        hidden = network.card(torch.cat([own, suits.repeat(1, 3, 1)], dim=2))
        hidden = (hidden + network.card_from_context(context)).relu()
        scores: Tensor = network.score(network.head(hidden).relu()).flatten(1)
        suit, rank = np.divmod(np.arange(PASS), 13)
        return scores.index_select(1, torch.from_numpy(4 * (np.sign(rank - 6) + 1) + suit))

    def _states(self, observation: Tensor, side: int) -> Tensor:
        """[N, 4]: `features.arm_state` of each suit's low (0) or high (1) arm."""
        states = observation.new_ones(1)
        for distance in (0, *range(ARM_LENGTH, 0, -1)):
            cards = torch.arange(6, 52, 13) + (distance if side else -distance)
            held, laid = (observation.index_select(1, cards + part) for part in (HAND, TABLE))
            states = torch.where(laid > 0, states, 2 * states + held)
        return states.long() + side * self.network.sided * ARM_STATES


def onnx_model(policy: Policy, author: str, website: str) -> bytes:
    """The model's file, once ONNX Runtime has been seen to play it as the policy plays."""
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise UserError("Exporting to ONNX needs two more packages: pip install onnx onnxruntime")
    import onnx

    views = every_turn(10)
    try:
        model = onnx.load_from_string(_traced(policy.network, Views(views.rows[:7])))
        model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = ACTIONS
        credits = {"author": author, "website": website}
        texts = {key: text.encode(errors="replace").decode() for key, text in credits.items()}
        onnx.helper.set_model_props(model, {key: text for key, text in texts.items() if text})
        content: bytes = model.SerializeToString()
        agreement = np.mean(_moves(content, views) == policy.act(views))
    except Exception as error:  # A user's own module may fail in any way.
        raise UserError(
            f"The network of {policy.name} cannot be written as ONNX "
            f"({describe(error, None)[:200]}). Build it from operations that ONNX has."
        ) from error
    if agreement < 0.99:  # Rounding may move a rare score across the edge of a tie.
        raise UserError(
            f"As ONNX, {policy.name} would make only {agreement:.0%} of its own moves. Its forward "
            "must not be random, nor branch in Python on the values or the size of its input."
        )
    return content


def _traced(network: Network, example: Views) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The result is checked instead.
        torch.onnx.export(
            Greedy(copy.deepcopy(network).cpu()).eval(),
            tuple(torch.from_numpy(array) for array in _inputs(example).values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(INPUTS),
            output_names=["logits"],
            dynamic_axes={name: {0: "N"} for name in (*INPUTS, "logits")},
            opset_version=OPSET,
            dynamo=False,
        )
    return buffer.getvalue()


def _moves(model: bytes, views: Views) -> np.ndarray:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return np.asarray(session.run(None, _inputs(views))[0].argmax(axis=1))


def _inputs(views: Views) -> dict[str, np.ndarray]:
    return dict(zip(INPUTS, (views.observations(), views.action_masks() != 0), strict=True))
