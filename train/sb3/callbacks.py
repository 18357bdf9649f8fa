"""Users' Stable-Baselines3 callbacks. One of their steps is one batch of whole games."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common import logger as sb3_logger
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CallbackList,
    ConvertCallback,
    EvalCallback,
)
from stable_baselines3.common.utils import FloatSchedule
from torch.utils.tensorboard import FileWriter, SummaryWriter

from ...agents.seating.lineups import OpponentsLike, is_line_up
from ...envs.sb3 import SevensVecEnv
from ...support.compiled import Floats, Ints
from ...support.errors import UserError
from ..learner import Changes, Hooks, Learner
from ..runs.events import EventFile
from ..runs.log import RunLog
from ..runs.upkeep import Upkeep
from ..settings import Settings, rules_of
from ..status import StopTraining
from .insides import SETTING_OF, ActorCritic, StockPPO

Callback = BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool | None]
Callbacks = Callback | Sequence[Callback] | None

# The model's attributes that a callback may set, and those that nothing here reads.
_SETTING_OF = SETTING_OF | {"lr_schedule": "learning_rate"}
_UNREAD = ("n_steps", "n_envs", "env")
_MAY_BE_SCHEDULES = ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf")
# These may take values that no run starts with, such as a learning rate of 0.
_FROM_ZERO_UP = ("learning_rate", "clip_range", "max_grad_norm")


class CallbackBridge(Hooks):
    """Calls the hooks in the order that `MaskablePPO.learn` does, and passes on what they set."""

    def __init__(self, callbacks: Callbacks, learner: Learner) -> None:
        given = callbacks if isinstance(callbacks, Sequence) else [callbacks]
        self._all = CallbackList([_as_callback(each) for each in given if each is not None])
        _refuse_unmasked_evaluation(self._all)
        self._learner, self._spent = learner, learner.spent
        self._model = StockPPO(learner.algorithm.settings, ActorCritic(learner.algorithm))
        self._episodes: deque[dict[str, float]] = deque(maxlen=learner.settings.games)
        self._changes: Changes = {}
        self._schedules: dict[str, Callable[[float], float]] = {}

    def start(self, upkeep: Upkeep) -> None:
        """Call `on_training_start`. From now on the run logs through the callbacks' logger."""
        model, learner, self._upkeep = self._model, self._learner, upkeep
        formats = [_LogFormat(upkeep.log), _EventFormat(upkeep.log.events)]
        upkeep.logger = sb3_logger.Logger(str(upkeep.log.events.path.parent.parent), formats)
        model.set_logger(upkeep.logger)
        model.env = _TrainingEnv(learner.settings, self._set_opponents)
        budget = learner.settings.steps or 0
        model.start_as_learn_does(learner.counters.steps, budget, self._episodes)
        with self._noting_changes():
            self._all.init_callback(model)
            self._all.on_training_start(
                {"self": model, "total_timesteps": budget, "status": upkeep.status}, {}
            )

    def before_play(self) -> Changes:
        """Call `on_rollout_start`."""
        learner, self._spent = self._learner, self._learner.spent
        if "ent_coef" not in self._changes:
            self._model.come_to(learner.algorithm.settings, self._spent, learner.counters.updates)
        self._all.update_locals({"status": self._upkeep.status})
        with self._noting_changes():
            self._all.on_rollout_start()
        return self._handed_over()

    def after_play(self, payoffs: Floats, decisions: Ints) -> Changes:
        """Call `on_step` and `on_rollout_end`, with one finished episode for each game."""
        self._model.num_timesteps = self._learner.counters.steps
        pairs = zip(payoffs.tolist(), decisions.tolist(), strict=True)
        infos = [{"episode": {"r": reward, "l": length}} for reward, length in pairs]
        self._episodes.extend(info["episode"] for info in infos)
        dones = np.ones(len(infos), bool)
        self._all.update_locals({"rewards": payoffs, "dones": dones, "infos": infos})
        with self._noting_changes():
            self.stop_asked |= not self._all.on_step()
            self._all.on_rollout_end()
        return self._handed_over()

    def end(self) -> None:
        """Call `on_training_end`."""
        self._all.update_locals({"status": self._upkeep.status})
        self._all.on_training_end()

    def _handed_over(self) -> Changes:
        """What has been set since the last time, and the present value of each schedule."""
        changes, self._changes = self._changes, {}
        return changes | {name: float(at(1 - self._spent)) for name, at in self._schedules.items()}

    @contextmanager
    def _noting_changes(self) -> Iterator[None]:
        before = {name: getattr(self._model, name) for name in (*_SETTING_OF, *_UNREAD)}
        try:
            yield
        except StopTraining:
            self.stop_asked = True
        now = {name: getattr(self._model, name) for name in before}
        for name, value in now.items():
            if value is not before[name]:
                self._note(name, value)

    def _note(self, attribute: str, value: Any) -> None:
        """Check a new value of one of the model's attributes, and note it as a setting's."""
        learner, name = self._learner, _SETTING_OF.get(attribute, attribute)
        idle = learner.plan.unused | dict.fromkeys(_UNREAD, "here an update is whole games")
        if name in idle:
            raise UserError(f"A callback has set model.{attribute} in vain: {idle[name]}.")
        self._schedules.pop(name, None)
        learner.unsaved.discard(name)
        try:
            if callable(value) and attribute in _MAY_BE_SCHEDULES:
                self._schedules[name] = value
                learner.unsaved.add(name)
            elif attribute == "lr_schedule":
                raise UserError("Give a function.")
            elif name in _FROM_ZERO_UP and isinstance(value, Real) and float(value) >= 0:
                self._changes[name] = float(value)
            else:
                self._changes[name] = getattr(learner.settings.changed({name: value}), name)
        except UserError as error:
            cause = f"A callback has set model.{attribute} to a wrong value"
            raise UserError(f"{cause}: {error}") from None
        if attribute in _MAY_BE_SCHEDULES and value is not None:  # As `learn` would leave them.
            schedule = attribute.replace("learning_rate", "lr_schedule")
            setattr(self._model, schedule, FloatSchedule(value))

    def _set_opponents(self, opponents: OpponentsLike) -> None:
        learner = self._learner
        learner.unsaved.discard("opponents")
        try:
            self._changes["opponents"] = _by_name(opponents)
        except TypeError:
            if learner.settings.workers > 1:
                raise UserError(
                    "Workers cannot be sent an object. Give set_opponents names, such as the "
                    "file that policy.save writes."
                ) from None
            self._changes["opponents"] = opponents
            learner.unsaved.add("opponents")


def _by_name(opponents: Any) -> Any:
    """Opponents as JSON holds them. It raises `TypeError` unless each is a name or a path."""
    if isinstance(opponents, Mapping):
        return {os.fspath(agent): float(weight) for agent, weight in opponents.items()}
    if isinstance(opponents, Set):
        return dict.fromkeys(sorted(map(os.fspath, opponents)), 1.0)
    return list(map(os.fspath, opponents)) if is_line_up(opponents) else os.fspath(opponents)


def _as_callback(given: object) -> BaseCallback:
    if isinstance(given, BaseCallback):
        return given
    if isinstance(given, type) or not callable(given):
        raise UserError(
            "A callback must be an instance of BaseCallback, or a function of (locals, globals), "
            f"not {given!r}."
        )
    return ConvertCallback(lambda locals_, globals_: given(locals_, globals_) in (None, True))


def _refuse_unmasked_evaluation(callback: BaseCallback) -> None:
    stock = type(callback)._on_step is EvalCallback._on_step
    if stock and not isinstance(callback, MaskableEvalCallback):
        raise UserError(
            "EvalCallback gives the policy no action masks. Use MaskableEvalCallback, from "
            "sb3_contrib.common.maskable.callbacks."
        )
    for child in [*getattr(callback, "callbacks", ()), getattr(callback, "callback", None)]:
        if isinstance(child, BaseCallback):
            _refuse_unmasked_evaluation(child)


class _TrainingEnv(SevensVecEnv):
    """The callbacks' `training_env`. Training never steps it, but takes on its new opponents."""

    def __init__(self, settings: Settings, seat: Callable[[OpponentsLike], None]) -> None:
        super().__init__(1, players=settings.players, view=settings.view, rules=rules_of(settings))
        self._seat = seat

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat these opponents from the next batch on."""
        self._seat(opponents)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if attr_name != "opponents":
            raise UserError(
                f"A callback has set training_env's {attr_name} in vain: only opponents count."
            )
        self._seat(value)


class _LogFormat(sb3_logger.KVWriter):
    def __init__(self, log: RunLog) -> None:
        self._log = log

    def write(self, key_values: dict[str, Any], key_excluded: object, step: int = 0) -> None:
        numbers: dict[str, Any] = {k: v for k, v in key_values.items() if isinstance(v, Real)}
        self._log.add(step, numbers)

    def close(self) -> None:
        """The run closes its log."""


class _EventFormat(sb3_logger.TensorBoardOutputFormat):
    """The stock format, with its pictures, text and `writer`, but into the run's event file."""

    def __init__(self, events: EventFile) -> None:
        self.writer, self._is_closed = _SummaryWriter(events), False


class _SummaryWriter(SummaryWriter):
    def __init__(self, events: EventFile) -> None:
        self._events = events
        super().__init__(str(events.path.parent))

    def _get_file_writer(self) -> FileWriter:
        """Torch's would open a second file, and start a thread to write it."""
        self.file_writer = writer = _FileWriter(self._events)  # type: ignore[assignment]
        return writer


class _FileWriter(FileWriter):
    def __init__(self, events: EventFile) -> None:
        self.event_writer = events

    def get_logdir(self) -> str:
        return str(self.event_writer.path.parent)
