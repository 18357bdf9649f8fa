"""A MaskablePPO model makes its own moves when seated, imported or exported, or is refused."""

import runpy

import pytest
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from specimens import real_views
from stable_baselines3.common.torch_layers import MlpExtractor
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize
from torch import nn

from sevens.agents import load
from sevens.envs import make_sb3_vec_env
from sevens.export import export
from sevens.rules import UserError

VIEWS = real_views(300)


def trained(env, policy="MlpPolicy"):
    model = MaskablePPO(policy, env, n_steps=16, n_epochs=1, seed=0).learn(1)
    model.policy.action_net.weight.data *= 1000  # It starts with near ties everywhere.
    return model


def tables(**options):
    return make_sb3_vec_env(4, seed=0, **options)


def own_moves(model, change=lambda seen: seen):
    seen, masks = change(VIEWS.observations()), VIEWS.action_masks()
    return model.predict(seen, action_masks=masks, deterministic=True)[0].tolist()


def exported_moves(model, folder):
    choose = runpy.run_path(str(export(model, "python", folder)[0]))["choose"]
    return [choose(({c.action for c in v.hand}, {c.action for c in v.table})) for v in VIEWS]


class Changing(VecEnvWrapper):
    def __init__(self, change, space=None):
        super().__init__(tables(), space)
        self.change = change

    def reset(self):
        return self.change(self.venv.reset())

    def step_wait(self):
        seen, *others = self.venv.step_wait()
        return self.change(seen), *others


def test_a_model_plays_and_is_exported_through_its_vec_normalize(tmp_path):
    env = VecNormalize(tables(), clip_obs=2)
    model = trained(env)
    own = own_moves(model, env.normalize_obs)
    assert own != own_moves(model)
    assert load(model).act(VIEWS).tolist() == exported_moves(model, tmp_path) == own
    model.save(tmp_path / "model.zip")
    assert load(MaskablePPO.load(tmp_path / "model.zip", env)).act(VIEWS).tolist() == own


@pytest.mark.parametrize(
    "env",
    [
        lambda: VecNormalize(tables()),
        lambda: VecNormalize(tables(rules="shichinarabe")),
        lambda: Changing(lambda seen: 2 * seen - 1, Box(-1, 1, (104,))),
        lambda: Changing(lambda seen: seen / 2),
        lambda: Changing(lambda seen: seen[:, ::-1].copy()),
    ],
)
def test_a_model_without_the_change_that_it_learned_under_is_refused(sevens, env):
    env = env()
    trained(env).save("model.zip")
    assert sevens("import", "model.zip", "--rules", env.options.rules).refused("had changed")
    for use in (load, lambda model: export(model, "onnx", "out")):
        with pytest.raises(UserError, match="had changed"):
            use(MaskablePPO.load("model.zip"))


def test_normalised_rewards_alone_stand_in_no_way(sevens):
    model = trained(VecNormalize(tables(), norm_obs=False))
    model.save("model.zip")
    assert sevens("import", "model.zip").status == 0
    for player in (model, MaskablePPO.load("model.zip"), "model.safetensors"):
        assert load(player).act(VIEWS).tolist() == exported_moves(player, "out") == own_moves(model)


class Skipping(MlpExtractor):
    def forward_actor(self, features):
        return features + self.policy_net(features)


class WithASkip(MaskableActorCriticPolicy):
    def _build_mlp_extractor(self):
        self.mlp_extractor = Skipping(104, [104], nn.ReLU)


class Contrary(MaskableActorCriticPolicy):
    def _get_action_dist_from_latent(self, latent_pi):
        return super()._get_action_dist_from_latent(-latent_pi)


def test_a_models_own_actor_is_exported_as_it_plays_or_refused(tmp_path):
    model = trained(tables(), WithASkip)
    assert exported_moves(model, tmp_path) == own_moves(model)
    with pytest.raises(UserError, match="code of its own"):
        export(trained(tables(), Contrary), "python", tmp_path)


def test_a_model_has_the_deck_of_its_environment(tmp_path):
    model = trained(tables(ranks=10))
    with pytest.raises(UserError, match="which cards the deck holds"):
        export(model, "python", tmp_path)
    tables(ranks=10, opponents=model)
    with pytest.raises(UserError, match="its deck has 4 suits of 10"):
        tables(opponents=model)
