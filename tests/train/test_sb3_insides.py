"""What training relies on inside Stable-Baselines3 and torch. A failure here names what moved."""

import inspect
import re
import threading
from dataclasses import fields
from types import SimpleNamespace

import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import Image, TensorBoardOutputFormat
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sevens.train import train
from sevens.train.learner import new_learner
from sevens.train.parallel.ranks import Ranks
from sevens.train.sb3.insides import ActorCritic, Minibatch, StockPPO, stock_update


def attributes_read(function, owner):
    return set(re.findall(rf"\b{re.escape(owner)}\.(\w+)", inspect.getsource(function)))


def test_the_update_is_the_stock_one_and_reads_only_what_it_is_given():
    assert StockPPO.train is MaskablePPO.train
    assert attributes_read(StockPPO.train, "rollout_data") == {f.name for f in fields(Minibatch)}
    assert attributes_read(StockPPO.train, "self.rollout_buffer") == {"get", "values", "returns"}
    assert "_current_progress_remaining" in attributes_read(StockPPO.train, "self")
    assert "_num_timesteps_at_start" in attributes_read(StockPPO.dump_logs, "self")
    assert "_total_timesteps" in attributes_read(StockPPO._setup_learn, "self")


def test_the_model_has_no_stock_layers(tiny):
    policy = ActorCritic(new_learner(tiny).algorithm)
    names = {name.partition(".")[0] for name, _ in policy.named_parameters()}
    assert names == {"actor", "critic"}


def test_the_stock_update_minimises_the_loss_that_our_ppo_states(tiny):
    settings = tiny.changed({"normalize_advantage": False, "final_ent_coef": 0.0})
    algorithm = new_learner(settings).algorithm
    weight = next(algorithm.network.parameters())
    values, entropy = torch.tensor([0.5, 0.0]), torch.tensor([1.0, 3.0])
    ratios, advantages = torch.tensor([2.0, 0.5, 1.1]), torch.tensor([1.0, 1.0, -1.0])
    minibatch = Minibatch(
        observations=None,
        actions=torch.arange(3),
        old_log_prob=torch.zeros(3),
        advantages=advantages,
        old_values=values,
        returns=torch.ones(2),
    )
    logged = stock_update(
        algorithm,
        SimpleNamespace(spent=0.5, number=0, ranks=Ranks()),
        iter([minibatch]),
        per_epoch=1,
        evaluate=lambda *_: (values + 0 * weight.sum(), ratios.log(), entropy),
        values=values.numpy(),
        returns=values.numpy(),
    )
    expected = -(1.2 + 0.5 - 1.1) / 3 - settings.ent_coef / 2 * 2 + settings.vf_coef * 1.25 / 2
    assert logged["train/loss"] == pytest.approx(expected)
    assert logged["train/learning_rate"] == pytest.approx(settings.learning_rate / 2)


def test_callbacks_write_to_the_runs_one_event_file_without_a_thread(tiny, tmp_path):
    def log(locals_, _):
        logger = locals_["self"].logger
        logger.record("mine/picture", Image(torch.ones(3, 2, 2), "CHW"))
        (stock,) = (f for f in logger.output_formats if isinstance(f, TensorBoardOutputFormat))
        stock.writer.add_scalar("mine/direct", 7, 1)
        assert not any("Writer" in type(thread).__name__ for thread in threading.enumerate())
        return True

    train(tiny.changed({"steps": 1}), tmp_path / "run", callbacks=ConvertCallback(log))
    (file,) = (tmp_path / "run/tensorboard").glob("*[0-9]")
    events = EventAccumulator(str(file)).Reload()
    assert events.Images("mine/picture")[0].width == 2
    assert events.Scalars("mine/direct")[0].value == 7
    assert events.Scalars("train/loss")
