"""What the training loop asks of an algorithm, and what it offers one. Torch is loaded on use."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...agents.agent import Agent
from ...agents.policy import Policy
from ...nets.actions import by_action
from ...nets.model import Model
from ...support.chance import seeded_generators, stream
from ...support.compiled import Floats, Ints
from ...support.errors import UserError
from ..settings import BASIC_LEARNING, LEARNING, Settings, scheduled
from .batch import Batch, Task
from .declared import declared_settings
from .stand_ins import stand_in, with_stand_ins

if TYPE_CHECKING:
    import torch

    from ...nets.networks import Network
    from .attributes import Attributes
    from .rollout import Chances, Rollout
    from .torch_parts import TorchParts

Arrays = dict[str, NDArray[Any]]

_OUR_ATTRIBUTES = ("task", "settings", "_torch", "_attributes", "_policy", "_batch", "_stand_in")


class Algorithm(ABC):
    """A way to learn. Subclass it and write `update`; the run deals, evaluates, logs and saves.

    An annotated attribute with a default, such as `tau: float = 0.05`, declares a setting. One
    that is named like one of `Settings` gives that another default. On an instance, each has
    the run's value.
    """

    uses: ClassVar[tuple[str, ...]] = ()
    """Further learning settings that it reads from `settings`, such as `gamma`."""

    settings: Settings
    """The run's settings."""
    network: Network
    """The policy's torch module, from observations [N, size] to logits [N, 53]."""
    optimizer: torch.optim.Optimizer
    """Adam over `network` and every module that `setup` made, unless `setup` sets another."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._torch: TorchParts | None = None
        self._attributes: Attributes | None = None
        self._take_on(task.settings)
        if not self._needs_torch():
            self.setup()
            return
        from .attributes import Attributes
        from .torch_parts import TorchParts

        self._torch = parts = TorchParts(task)
        with parts.working(stream(task.settings.seed, "weights")):
            self.network = network = parts.new_network(task.weights)
            self.setup()
        if self.network is not network:
            raise UserError("setup cannot replace self.network. Choose it by the setting network.")
        self.optimizer = parts.take_on(network, vars(self))
        model, sample = Model.around(self.network), task.settings.sample
        self._policy = Policy(model, options=task.options, sample=sample, name="learner")
        # The built-in algorithms change nothing but their modules.
        built_in = type(self).__module__.startswith(f"{__package__}.")
        if not built_in and type(self).state_dict is Algorithm.state_dict:
            shared = [task, self.settings, self._policy, parts.adam, *parts.modules.values()]
            self._attributes = Attributes(self, skipped=_OUR_ATTRIBUTES, shared=shared)

    def setup(self) -> None:  # noqa: B027 - many algorithms need nothing more.
        """Make whatever else it needs, such as a critic or a replay buffer, as attributes."""

    def play(self, batch: Batch) -> Any:
        """Play the batch's games, and return what `update` is to get: by default, `collect`'s."""
        return self.collect(batch)

    @abstractmethod
    def update(self, rollout: Any, batch: Batch) -> Mapping[str, Any] | None:
        """Learn from what `play` returned. The numbers that it returns are logged as train/NAME."""

    @property
    def policy(self) -> Policy:
        """The learner as it plays now: what is evaluated, snapshot and saved."""
        return self._policy

    def collect(self, batch: Batch, chances: Chances | None = None) -> Rollout:
        """Play the batch's games to their end, with the learner drawing its actions.

        It draws by the softmax of `network`, or else by `chances(turns)`, which gives weights
        [N, 53]. `turns` has the `observations`, `action_masks`, `games` and `seats` of N decisions.
        """
        from .rollout import collect

        return collect(self.network, batch, self.task.options, chances)

    def action_values(self, rollout: Rollout) -> Floats:
        """float32[N, 53]: the deciding seat's reward after each legal action, and 0 for the rest.

        Each action is played out once on the true deal, by the same opponents and with `policy`
        sampling. If the algorithm uses the setting `playout`, that stands in for slow agents.
        """
        return by_action(self._played_out(rollout, sample=True), rollout.cards, 0)

    def minibatches(self, count: int) -> Iterator[Ints]:
        """The numbers below `count`, shuffled into parts of about `batch_size`, `epochs` times.

        Every worker gets as many parts, and no part has a single row.
        """
        counts = self._batch.ranks.gather([count])[:, 0]
        parts = min(max(round(counts.mean() / self.settings.batch_size), 1), int(counts.min()) // 2)
        for _ in range(self.settings.epochs if parts else 0):
            yield from np.array_split(self._batch.rng.permutation(count), parts)

    def descend(self, loss: torch.Tensor, optimizer: torch.optim.Optimizer | None = None) -> None:
        """Take a step down the workers' mean gradient of `loss`, clipped to `max_grad_norm`.

        The default `optimizer` steps at the scheduled `learning_rate`, and one that you have made
        at its own rate. Every worker must make the same calls.
        """
        optimizer = optimizer or self.optimizer
        if optimizer is self._parts.adam:
            rate = self._batch.work.learning_rate = self.scheduled("learning_rate")
            optimizer.param_groups[0]["lr"] = rate
        self._parts.descend(loss, optimizer, self._batch.ranks, self.settings.max_grad_norm)

    def scheduled(self, name: str) -> float:
        """A setting's value in this update, on its way to that of `final_NAME` if there is one."""
        return scheduled(self.settings, name, self._batch.spent)

    def tensor(self, array: ArrayLike) -> torch.Tensor:
        """An array as a tensor on the run's device."""
        return self._parts.tensor(array)

    def new_network(self) -> Network:
        """Another module like `network`, with fresh weights."""
        return self._parts.new_network()

    def state_dict(self) -> Arrays:
        """What a checkpoint keeps, as arrays by name: the modules and all other attributes."""
        others = self._attributes.state_dict() if self._attributes else {}
        return {**self._parts.state_dict(), **others}

    def load_state_dict(self, state: Arrays) -> None:
        """The inverse of `state_dict`. It raises `ValueError` or `LookupError` on a misfit."""
        self._parts.load_state_dict(state)
        if self._attributes:
            self._attributes.load_state_dict(state)

    @classmethod
    def unused(cls, settings: Settings) -> dict[str, str]:
        """The settings that it would not read, each with the reason. A run refuses those."""
        used = {*BASIC_LEARNING, *cls.uses, *declared_settings(cls)}
        names = [name for name in LEARNING if not {name, name.removeprefix("final_")} & used]
        called = settings.algorithm if isinstance(settings.algorithm, str) else cls.__name__
        return dict.fromkeys(names, f"the algorithm {called} does not use it")

    # The rest is for the loop and the built-in algorithms, and named so that no subclass clashes.

    def _needs_torch(self) -> bool:
        """Without torch, an algorithm brings its own `policy`, `play` and state."""
        return True

    def _warm_up(self, batch: Batch) -> None:
        """Compile kernels before the clock starts, on a few games. It must change no state."""
        self.collect(batch)

    def _played_out(self, rollout: Rollout, *, sample: bool) -> Floats:
        """`action_values` by slot, with the learner sampling or greedy in the playouts."""
        from .rollout import play_out

        players = [*rollout.batch.opponents, replace(self.policy, sample=sample)]
        return play_out(rollout, with_stand_ins(players, self._stand_in))

    @cached_property
    def _stand_in(self) -> Agent | None:
        settings = self.settings
        seated = "playout" in self.unused(settings) or settings.playout == "seated"
        return None if seated else stand_in(settings.playout, self.task.options.rules)

    @property
    def _parts(self) -> TorchParts:
        assert self._torch
        return self._torch

    def _take_on(self, settings: Settings) -> None:
        """Use these settings from now on."""
        earlier, self.settings = getattr(self, "settings", None), settings
        for name in declared_settings(type(self)):
            if earlier is None or getattr(earlier, name) != getattr(settings, name):
                setattr(self, name, getattr(settings, name))

    @contextmanager
    def _working_on(self, batch: Batch, *, learning: bool = False) -> Iterator[None]:
        """The surroundings of `play` and of `update`."""
        self._batch, seed = batch, batch.seed + learning
        with self._torch.working(seed, learning) if self._torch else seeded_generators(seed):
            yield
