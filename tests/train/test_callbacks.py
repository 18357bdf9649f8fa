"""Watching a run, changing it and stopping it, from callbacks and from `progress`."""

import csv
import sys
from types import SimpleNamespace

import gymnasium
import pytest
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, EvalCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

import sevens.train
from sevens.agents import load
from sevens.rules import UserError
from sevens.train import resume, train
from sevens.train.runs.folder import RunFolder


class AtTheStart(BaseCallback):
    def __init__(self, change):
        super().__init__()
        self.change = change

    def _on_training_start(self):
        self.change(self)

    def _on_step(self):
        return True


@pytest.mark.parametrize(
    ("name", "value"),
    [("ent_coef", 0.5), ("learning_rate", 0.02), ("gamma", 0.5), ("batch_size", 100)],
)
def test_what_a_callback_sets_on_the_model_acts_as_that_setting_does(tiny, tmp_path, name, value):
    settings = tiny.changed({"steps": 2000, "schedule": "constant"})
    change = AtTheStart(lambda callback: setattr(callback.model, name, value))
    changed = train(settings, tmp_path / "changed", callbacks=change)
    assert (
        changed.fingerprint()
        == train(settings.changed({name: value}), tmp_path / "set").fingerprint()
    )


def test_a_callback_changes_the_opponents(tiny, tmp_path):
    settings = tiny.changed({"steps": 1000})
    change = AtTheStart(lambda own: own.training_env.env_method("set_opponents", "outermost"))
    changed = train(settings, tmp_path / "changed", callbacks=change)
    direct = train(settings.changed({"opponents": "outermost"}), tmp_path / "set")
    assert changed.fingerprint() == direct.fingerprint()


@pytest.mark.parametrize(
    ("name", "changes"), [("n_steps", {}), ("gamma", {"algorithm": "distil", "teacher": "smarty"})]
)
def test_a_change_that_can_have_no_effect_is_refused(tiny, tmp_path, name, changes):
    change = AtTheStart(lambda callback: setattr(callback.model, name, 0.5))
    with pytest.raises(UserError, match=f"model.{name} in vain"):
        train(tiny.changed(changes), tmp_path / "run", callbacks=change)


def slow_down_among_blocker(callback):
    callback.model.learning_rate, callback.model.ent_coef = 1e-5, 0.5
    callback.training_env.env_method("set_opponents", {"blocker": 1, "random": 1})


@pytest.mark.parametrize("changes", [{}, {"algorithm": "playouts", "network": "lookup"}])
def test_what_a_callback_set_is_kept_on_resume(tiny, tmp_path, changes):
    settings = tiny.changed({"steps": 2000, "checkpoint_seconds": 0, **changes})
    change = AtTheStart(slow_down_among_blocker)
    whole = train(settings, tmp_path / "whole", callbacks=change)
    with pytest.raises(ZeroDivisionError):
        train(
            settings, tmp_path / "run", callbacks=change, progress=lambda at: 1 / (at.steps < 500)
        )
    assert resume(tmp_path / "run").fingerprint() == whole.fingerprint()
    assert RunFolder(tmp_path / "run").read_log()[-1]["train/learning_rate"] == 1e-5


def test_a_callbacks_schedule_is_followed_and_is_needed_again_to_resume(tiny, tmp_path):
    change = AtTheStart(lambda own: setattr(own.model, "lr_schedule", lambda left: left / 1000))
    train(tiny.changed({"steps": 1500}), tmp_path, callbacks=change)
    _, first, second, *_ = RunFolder(tmp_path).read_log()
    assert second["train/learning_rate"] == pytest.approx((1 - first["step"] / 1500) / 1000)
    with pytest.raises(UserError, match=r"learning_rate.*Pass it again as callbacks="):
        resume(tmp_path, steps=3000)
    resume(tmp_path, steps=3000, callbacks=change)


@pytest.mark.slow
def test_several_workers_follow_what_a_callback_sets(tiny, tmp_path):
    settings = tiny.changed({"steps": 2000, "workers": 2, "schedule": "constant"})
    changed = train(settings, tmp_path / "changed", callbacks=AtTheStart(slow_down_among_blocker))
    same = {"learning_rate": 1e-5, "ent_coef": 0.5, "opponents": ["blocker", "random"]}
    assert changed.fingerprint() == train(settings.changed(same), tmp_path / "set").fingerprint()


def test_a_function_is_a_callback_and_none_is_none(tiny, tmp_path):
    steps = []

    def stop_at_the_second(locals_, globals_):
        steps.append(locals_["self"].num_timesteps)
        return len(steps) < 2

    train(tiny, tmp_path / "run", callbacks=stop_at_the_second)
    assert load(tmp_path / "run").training["steps"] == steps[1] == steps[-1]
    train(tiny.changed({"steps": 1}), tmp_path / "none", callbacks=None)


def test_a_callback_that_cannot_work_is_refused_with_its_cure(tiny, tmp_path):
    unmasked = EvalCallback(gymnasium.make("sevens.envs:Sevens-v1"), eval_freq=1)
    for callbacks, cure in [
        (unmasked, "MaskableEvalCallback"),
        (CallbackList([unmasked]), "MaskableEvalCallback"),
        (AtTheStart, "an instance"),
    ]:
        with pytest.raises(UserError, match=cure):
            train(tiny, tmp_path / "run", callbacks=callbacks)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("through", ["progress", "callbacks"])
def test_the_latest_evaluation_can_be_read_and_the_run_stopped(tiny, tmp_path, through):
    rates = {}

    def watch(status):
        if status.evaluated_at == status.steps:
            rates[status.steps] = status.win_rates["smarty"].win_rate
        if len(rates) == 2:
            raise sevens.train.StopTraining

    watcher = watch if through == "progress" else lambda locals_, _: watch(locals_["status"])
    policy = train(tiny.changed({"evaluations": 3}), tmp_path / "run", **{through: watcher})
    stored = load(tmp_path / "run")
    assert stored.fingerprint() == policy.fingerprint()
    assert max(rates) <= stored.training["steps"] < tiny.steps
    with (tmp_path / "run/progress.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["eval/smarty/win_rate"]]
    logged = {int(row["step"]): float(row["eval/smarty/win_rate"]) for row in rows}
    assert {step: logged[step] for step in rates} == pytest.approx(rates)
    assert max(logged) == stored.training["steps"]


def test_the_latest_settings_are_in_tensorboards_hparams(tiny, tmp_path):
    train(tiny.changed({"steps": 1, "players": [3, 4]}), tmp_path / "run")
    resume(tmp_path / "run", steps=1500)
    events = EventAccumulator(str(tmp_path / "run/tensorboard")).Reload()
    (content,) = events.PluginTagToContent("hparams").values()
    shown = metadata.parse_session_start_info_plugin_data(content).hparams
    assert (shown["width"].number_value, shown["players"].string_value) == (8, "3 4")
    assert shown["normalize_advantage"].bool_value
    assert shown["steps"].number_value == 1500


def test_a_notebook_shows_a_bar_unless_the_caller_watches(tiny, tmp_path, monkeypatch, capsys):
    shell = SimpleNamespace(kernel=None)
    train(tiny, tmp_path / "script")
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    train(tiny, tmp_path / "watched", progress=lambda status: None)
    assert "steps" not in capsys.readouterr().err
    train(tiny, tmp_path / "run")
    shown = capsys.readouterr().err
    assert " of 6,000 steps" in shown and "games" not in shown


@pytest.mark.parametrize(
    ("name", "value"),
    [("batch_size", 0), ("gamma", 7), ("n_epochs", 0.5), ("ent_coef", abs), ("lr_schedule", 0.1)],
)
def test_a_wrong_value_that_a_callback_sets_is_refused(tiny, tmp_path, name, value):
    def spoil(locals_, globals_):
        setattr(locals_["self"], name, value)

    with pytest.raises(UserError, match=f"model.{name} to a wrong value"):
        train(tiny, tmp_path, callbacks=spoil)


def test_a_callback_may_set_values_that_no_run_starts_with(tiny, tmp_path):
    def freeze(callback):
        model = callback.model
        model.learning_rate, model.max_grad_norm, model.n_epochs = 0.0, float("inf"), 2.0

    train(tiny, tmp_path, callbacks=AtTheStart(freeze))
    assert len({load(file).fingerprint() for file in tmp_path.glob("snapshots/*")}) == 1
