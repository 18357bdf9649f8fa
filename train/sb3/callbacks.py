"""Users' Stable-Baselines3 callbacks. One of their steps is one batch of whole games."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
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

from ...agents.seating.lineups import OpponentsLike
from ...envs.sb3 import SevensVecEnv
from ...support.errors import UserError
from ..learner import Episodes, Learner
from ..runs.log import EventFile
from ..runs.progress_table import ProgressTable
from ..runs.upkeep import Recorder
from ..settings import Settings, rules_of
from ..status import StopTraining

Callback = BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool | None]
Callbacks = Callback | Sequence[Callback] | None

# The model's attributes that PPO's update reads, and those that nothing does.
_ADJUSTABLE = (
    *("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "ent_coef", "vf_coef"),
    *("gamma", "gae_lambda", "batch_size", "n_epochs"),
    *("max_grad_norm", "target_kl", "normalize_advantage"),
)
_MAY_BE_SCHEDULES = ("learning_rate", "clip_range", "clip_range_vf")
# These are checked as their settings are. The others may take values that no run starts with.
_AS_SETTINGS = {"n_epochs": "epochs"} | {n: n for n in ("batch_size", "gamma", "gae_lambda")}
_UNUSED = ("n_steps", "n_envs", "env")


class CallbackBridge:
    """Calls the hooks in the order that `MaskablePPO.learn` does, and acts on what they change."""

    def __init__(self, callbacks: Callbacks, learner: Learner) -> None:
        given = callbacks if isinstance(callbacks, Sequence) else [callbacks]
        self._all = CallbackList([_as_callback(each) for each in given if each is not None])
        _refuse_unmasked_evaluation(self._all)
        self._learner, self._model = learner, learner.ppo
        self._episodes: deque[dict[str, float]] = deque(maxlen=learner.settings.games)
        self.stop_asked = False

    def start(self, recorder: Recorder) -> None:
        """Call `on_training_start`. From now on the run logs through the callbacks' logger."""
        model, self._recorder = self._model, recorder
        formats = [_TableFormat(recorder.table), _EventFormat(recorder.events)]
        recorder.logger = sb3_logger.Logger(str(recorder.events.path.parent.parent), formats)
        model.set_logger(recorder.logger)
        model.env = _TrainingEnv(self._learner)
        model.start_as_learn_does(self._learner.counters.steps, self._episodes)
        budget = self._learner.settings.steps or 0
        with self._acting_on_changes():
            self._all.init_callback(model)
            self._all.on_training_start(
                {"self": model, "total_timesteps": budget, "status": recorder.status}, {}
            )

    def before_play(self) -> None:
        """Call `on_rollout_start`."""
        self._all.update_locals({"status": self._recorder.status})
        with self._acting_on_changes():
            self._all.on_rollout_start()

    def after_play(self, episodes: Episodes) -> None:
        """Call `on_step` and `on_rollout_end`, with one finished episode for each game."""
        self._model.num_timesteps = self._learner.counters.steps
        pairs = zip(episodes.payoffs.tolist(), episodes.decisions.tolist(), strict=True)
        infos = [{"episode": {"r": reward, "l": length}} for reward, length in pairs]
        self._episodes.extend(info["episode"] for info in infos)
        dones = np.ones(len(infos), bool)
        self._all.update_locals({"rewards": episodes.payoffs, "dones": dones, "infos": infos})
        with self._acting_on_changes():
            self.stop_asked |= not self._all.on_step()
            self._all.on_rollout_end()

    def end(self) -> None:
        """Call `on_training_end`."""
        self._all.update_locals({"status": self._recorder.status})
        self._all.on_training_end()

    @contextmanager
    def _acting_on_changes(self) -> Iterator[None]:
        """Make what the hooks set on the model take effect, or else undo it and say so."""
        model, settings = self._model, self._learner.settings
        before = {name: getattr(model, name) for name in (*_ADJUSTABLE, *_UNUSED)}
        try:
            yield
        except StopTraining:
            self.stop_asked = True
        changed = [name for name, old in before.items() if getattr(model, name) is not old]
        for name in changed:
            value = getattr(model, name)
            if name in _UNUSED or settings.algorithm != "ppo":
                _undo(model, name, before[name], f"{settings.algorithm} here does not read it")
            elif settings.workers > 1:
                _undo(model, name, before[name], "the other workers would not follow")
            elif name in _AS_SETTINGS:
                setattr(model, name, _as_setting(settings, name, value))
            elif callable(value) != (name == "lr_schedule") and name not in _MAY_BE_SCHEDULES:
                wanted = "a number" if callable(value) else "a function"
                raise UserError(f"A callback has set model.{name} to a wrong value. Give {wanted}.")
            elif name == "ent_coef":
                model.ent_coef_is_scheduled = False
            elif name == "learning_rate" and "lr_schedule" not in changed:
                model.lr_schedule = FloatSchedule(value)
            elif name in ("clip_range", "clip_range_vf") and value is not None:
                setattr(model, name, FloatSchedule(value))


def _as_setting(settings: Settings, name: str, value: object) -> object:
    try:
        return getattr(settings.changed({_AS_SETTINGS[name]: value}), _AS_SETTINGS[name])
    except UserError as error:
        raise UserError(f"A callback has set model.{name} to a wrong value: {error}") from None


def _undo(model: object, name: str, old: object, reason: str) -> None:
    setattr(model, name, old)
    warnings.warn(f"A callback's change to model.{name} is ignored: {reason}.", stacklevel=1)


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

    def __init__(self, learner: Learner) -> None:
        settings = learner.settings
        super().__init__(1, players=settings.players, view=settings.view, rules=rules_of(settings))
        self._learner = learner

    def set_opponents(self, opponents: OpponentsLike) -> None:
        """Seat these opponents from the next batch on."""
        if self._learner.settings.workers > 1:
            warnings.warn("set_opponents is ignored: other workers would not follow.", stacklevel=1)
        else:
            self._learner.opponents.replace_all(opponents)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if attr_name != "opponents":
            warnings.warn(f"training_env's {attr_name} has no effect on training.", stacklevel=1)
        super().set_attr(attr_name, value, indices)


class _TableFormat(sb3_logger.KVWriter):
    def __init__(self, table: ProgressTable) -> None:
        self._table = table

    def write(self, key_values: dict[str, Any], key_excluded: object, step: int = 0) -> None:
        numbers = {key: value for key, value in key_values.items() if isinstance(value, Real)}
        self._table.add(step, numbers)  # type: ignore[arg-type]

    def close(self) -> None:
        """The recorder closes the table."""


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
