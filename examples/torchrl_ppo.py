"""Train TorchRL's PPO among three `random`, then score it in a match.

python examples/torchrl_ppo.py [BATCHES]
"""

import sys

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymWrapper, TransformedEnv
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from sevens import nets
from sevens.agents import Policy
from sevens.league import match

batches = int(sys.argv[1]) if len(sys.argv) > 1 else 25
TABLES, BATCH = 256, 4096

torch.manual_seed(0)
tables = gymnasium.make_vec(
    "sevens.envs:Sevens-v1",
    num_envs=TABLES,
    opponents="random",
    observation_keys=("observation", "mask"),
    autoreset_mode="Disabled",  # TorchRL resets the tables whose games have ended.
)
env = TransformedEnv(
    GymWrapper(tables, categorical_action_encoding=True),
    DTypeCastTransform(torch.int8, torch.bool, in_keys=["mask"]),
)
env.set_seed(0)

network = nets.make("symmetric")
actor = ProbabilisticActor(
    TensorDictModule(network, ["observation"], ["logits"]),
    in_keys=["logits", "mask"],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(104, 1, num_cells=[64]), in_keys=["observation"])
advantages = GAE(gamma=1.0, lmbda=0.8, value_network=critic, average_gae=True)
ppo = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(ppo.parameters(), 5e-3)

collector = Collector(
    env,
    actor,
    frames_per_batch=BATCH,
    total_frames=batches * BATCH,
    auto_register_policy_transforms=False,
)
for batch in collector:
    with torch.no_grad():
        steps = advantages(batch).reshape(-1)
    for rows in torch.randperm(BATCH).split(512):
        losses = ppo(steps[rows])
        optimizer.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimizer.step()

result = match([Policy.from_module(network), "random", "random", "random"], games=10_000)
print(f"It won {result.players[0].win_rate:.1%} of {result.games:,} games, where par is 25%.")
