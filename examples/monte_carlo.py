"""Deep Monte Carlo in self-play, as in DouZero, from nothing to a C++ contest entry.

The network learns the mean final reward of each card, and every seat lays the card that it
values most.

python examples/monte_carlo.py [ROUNDS] [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import torch

from sevens import nets
from sevens.agents import Policy
from sevens.envs import make_self_play_env
from sevens.export import export
from sevens.league import match

rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 30
out = Path(sys.argv[2] if len(sys.argv) > 2 else "runs/monte-carlo")
TABLES, STEPS, BATCH, EXPLORATION, LEARNING_RATE = 512, 200, 1024, 0.1, 3e-3

if out.is_file() or any(out.glob("*")):  # Better to stop here than after training.
    sys.exit(f"{out} is in use. Name a new or empty folder after the number of rounds.")
out.mkdir(parents=True, exist_ok=True)
torch.manual_seed(0)
network = nets.make("symmetric", view="contest", width=32)
optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, rounds)
tables = make_self_play_env(num_envs=TABLES, view="contest")


@torch.no_grad()
def choose(turn):
    """The best legal card at each table, or now and then a random one."""
    values = network(torch.from_numpy(turn.observations))
    values = torch.where(torch.rand(TABLES, 1) < EXPLORATION, torch.rand_like(values), values)
    values[torch.from_numpy(turn.action_masks == 0)] = -torch.inf
    return values.argmax(1).numpy()


def play():
    """Every choice of the games that end within STEPS, with what its seat was paid."""
    turn, steps = tables.reset(seed=torch.randint(1 << 30, ()).item()), []
    for _ in range(STEPS):
        before, actions = turn, choose(turn)
        turn = tables.step(actions)
        steps.append((before, actions, turn))
    paid, known, samples = np.zeros((TABLES, 7), np.float32), np.zeros(TABLES, bool), []
    for before, actions, after in reversed(steps):
        paid[after.ended], known = after.rewards[after.ended], known | after.ended
        returns = paid[np.arange(TABLES), before.seats]
        samples.append((before.observations[known], actions[known], returns[known]))
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*samples, strict=True)]


for _ in range(rounds):
    observations, actions, returns = play()
    for batch in torch.randperm(len(actions)).split(BATCH):
        values = network(observations[batch]).gather(1, actions[batch, None])[:, 0]
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(values, returns[batch]).backward()
        optimizer.step()
    schedule.step()

policy = Policy.from_module(network, view="contest")
saved = policy.save(out / "policy.safetensors")
result = match([policy, "smarty", "smarty", "smarty"], games=100_000)
print(f"It won {result.players[0].win_rate:.2%} of {result.games:,} games among three smarty.")
export(saved, "cpp", out / "entry")
print(f"Check the entry with: sevens check-bot {out / 'entry'} --against {saved}")
