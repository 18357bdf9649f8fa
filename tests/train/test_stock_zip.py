import io
import pickle
import zipfile
from pathlib import Path

import gymnasium
import pytest
import torch
from sb3_contrib import MaskablePPO
from specimens import real_views
from stable_baselines3.common.torch_layers import FlattenExtractor

from sevens.agents import load


def save_stock(path, view="contest", **policy_kwargs):
    env = gymnasium.make("sevens.envs:Sevens-v1", view=view)
    model = MaskablePPO("MlpPolicy", env, policy_kwargs=policy_kwargs, seed=0)
    for weight in model.policy.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    model.save(path)
    return model


@pytest.mark.parametrize(
    ("view", "policy_kwargs"),
    [
        ("contest", {}),
        ("history", {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [300, 9, 7], "vf": [5]}}),
        ("contest", {"activation_fn": torch.nn.Tanh, "net_arch": []}),
    ],
)
def test_an_imported_model_makes_the_same_moves(sevens, view, policy_kwargs):
    model, views = save_stock("model.zip", view, **policy_kwargs), real_views(500)
    assert sevens("import", "model.zip", "--players", 3, 4).status == 0
    policy = load("model.safetensors")
    masks = views.action_masks()
    moves, _ = model.predict(views.observations(view), action_masks=masks, deterministic=True)
    assert (policy.act(views) == moves).all()
    assert (policy.options.view, policy.options.players) == (view, (3, 4))


class DoubledFlattenExtractor(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


def test_what_cannot_be_rebuilt_is_refused(sevens):
    save_stock("elu.zip", activation_fn=torch.nn.ELU)
    assert sevens("import", "elu.zip").refused("ELU")
    save_stock("doubled.zip", features_extractor_class=DoubledFlattenExtractor)
    assert sevens("import", "doubled.zip").refused("features extractor")
    MaskablePPO("MlpPolicy", "CartPole-v1").save("pole.zip")
    assert sevens("import", "pole.zip").refused("4 numbers")
    save_stock("fine.zip")
    assert sevens("import", "fine.zip", "--view", "history").refused("not a history view")
    assert sevens("import", "fine.zip", "--out", "pole.zip").refused("already exists")
    Path("cut.zip").write_bytes(Path("fine.zip").read_bytes()[:5000])
    assert sevens("import", "cut.zip").refused("damaged")


def test_an_import_records_only_the_players_and_the_reward_that_it_was_told(sevens):
    save_stock("model.zip")
    sevens("import", "model.zip", "--out", "bare.safetensors")
    sevens("import", "model.zip", "--out", "told.safetensors", "--players", 5, "--reward", "pips")
    bare, told = load("bare.safetensors").options, load("told.safetensors").options
    assert (bare.players, bare.reward, told.players, told.reward) == ((), "unknown", (5,), "pips")


class Trap:
    def __reduce__(self):
        return open, ("ran", "w")


def test_a_pickled_object_in_the_zip_is_never_run(sevens):
    save_stock("model.zip")
    torch.save({"action_net.weight": Trap()}, weights := io.BytesIO())
    with zipfile.ZipFile("model.zip") as clean, zipfile.ZipFile("trap.zip", "w") as trap:
        trap.writestr("data", clean.read("data"))
        trap.writestr("policy.pth", weights.getvalue())
        trap.writestr("pytorch_variables.pth", pickle.dumps(Trap()))
    assert sevens("import", "trap.zip").refused("more than weights")
    assert not Path("ran").exists()


def test_an_import_takes_the_rules_and_needs_those_that_fit(sevens):
    env = gymnasium.make("sevens.envs:Sevens-v1", rules="shichinarabe", passes=2)
    MaskablePPO("MlpPolicy", env, seed=0).save("model.zip")
    assert sevens("import", "model.zip").refused("--rules shichinarabe")
    ran = sevens("import", "model.zip", "--rules", "shichinarabe", "--passes", 2)
    options = load("model.safetensors").options
    assert (str(options.rules), options.reward) == ("shichinarabe, passes 2", "unknown")
    assert sevens(*ran.out.partition("Next: sevens ")[2].replace("100000", "4").split()).status == 0
