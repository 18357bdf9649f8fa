"""The golden games: seeded play in environments and matches, with the shipped policies' moves."""

import json

import gymnasium
import numpy as np
from pins.common import PINS, SAMPLES, checksum, sevens

from sevens.agents import Agent, load
from sevens.envs import sevens_v1
from sevens.league import league, match

ID = "sevens.envs:Sevens-v1"
ACTIONS = [rank + suit for suit in "CDHS" for rank in "A23456789TJQK"] + ["pass"]
SHIPPED = {
    "swift": "contest",
    "champion": "contest",
    "champion-history": "contest",
    "champion-shichinarabe": "shichinarabe",
}


def _described(observation, mask):
    """A checksum of what is seen, and the legal moves."""
    return f"{checksum(observation)} may {' '.join(np.compress(mask, ACTIONS)) or '-'}"


def _aec_game(**options):
    env = sevens_v1.env(ask_every_seat=True, **options)
    env.reset(seed=1)
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        paid = f", is paid {reward:+.4f}" if over else ""
        yield f"{agent} {_described(seen['observation'], seen['action_mask'])}{paid}"
        env.step(None if over else seen["action_mask"].argmax())


def _learner_games(**options):
    env = gymnasium.make(ID, **options)
    for seed in (1, None, None):
        (observation, info), over = env.reset(seed=seed), False
        yield f"seat {info['seat']} of {info['players']}"
        while not over:
            yield _described(observation, info["action_mask"])
            observation, reward, over, _, info = env.step(info["action_mask"].argmax())
        yield f"is paid {reward:+.4f}, and the cards left are {info['cards_left'].tolist()}"


def environments(folder):
    """The lowest legal card is laid. tests/envs holds the other environments to these two."""
    history = {"view": "history", "skip": "forced"}
    mixed = {"players": (3, 5, 6), "opponents": {"random": 1, "blocker": 1}, "reward": "cards"}
    return {
        "AEC": list(_aec_game()),
        "AEC, history": list(_aec_game(players=7, reward="pips", opening="any", **history)),
        "AEC, Shichinarabe": list(_aec_game(rules="shichinarabe", **history)),
        "learner": list(_learner_games()),
        "learner, mixed": list(_learner_games(**mixed)),
    }


def _wins(agents, games, **options):
    result = match(agents.split(), games, seed=1, **options)
    return [round(player.win_rate * result.games) for player in result.players]


def matches(folder):
    """Each shipped policy's games move by move, and the wins of more games."""
    found = {}
    for name, rules in SHIPPED.items():
        record = folder / f"{name}.jsonl"
        sevens(f"match {name} smarty random --rules {rules} --games 3 --seed 2 --record", record)
        games = map(json.loads, record.read_text().splitlines())
        found[name] = {
            "moves": [game["moves"] for game in games],
            "wins": _wins(f"{name} smarty blocker random", 400, rules=rules),
        }
    ranked = league(["smarty", "random", "dummy"], 480, players=(3, 4), seed=3)
    return found | {
        "heuristics": _wins("random dummy smarty outermost blocker", 2000),
        "seven seats": _wins("random dummy smarty outermost blocker random dummy", 700),
        "any opening": _wins("random dummy blocker", 900, opening="any"),
        "passes": _wins("miser smarty blocker random", 800, rules="shichinarabe"),
        "league": {row.agent: row.win_rate for row in ranked.standings},
    }


class _Watcher(Agent):
    """Lays its lowest card, and keeps what `look` makes of each batch of views."""

    def __init__(self, look):
        self.look, self.seen = look, []

    def act(self, views):
        self.seen.append(self.look(views))
        return views.action_masks().argmax(axis=1)


def watched(look):
    """What `look` makes of the views of one seat, in each choice of three seeded games."""
    env = gymnasium.make(ID, opponents=[watcher := _Watcher(look), "smarty", "dummy"])
    for seed in range(3):
        (_, info), over = env.reset(seed=seed), False
        while not over:
            _, _, over, _, info = env.step(info["action_mask"].argmax())
    return watcher.seen


def agents(folder):
    """How a stored league knows each agent, and what a bot is shown."""
    built_in = ("random", "dummy", "smarty", "outermost", "blocker", "miser", "search", *SHIPPED)
    sources = {name: name for name in built_in} | {
        "file": SAMPLES / "policy-v1/symmetric-history.safetensors",
        "function": f"{PINS}/bots/highest.py:highest",
        "program": PINS / "bots/program",
    }
    view = watched(lambda views: views[0])[3]
    fields = "hand table playable players hand_sizes history ruled_out"
    return {
        "fingerprints": {name: load(source).fingerprint() for name, source in sources.items()},
        "view": {name: repr(getattr(view, name)) for name in fields.split()},
    }
