"""Probes of seeded play: environments, matches, and the moves and fingerprints of agents."""

import json

import gymnasium
import numpy as np
from pins.common import DEAL, PINS, POSITION, SAMPLES, checksum, sevens, sevens_json

from sevens.agents import Agent, load
from sevens.envs import make_sb3_vec_env, sevens_v0
from sevens.league import compare, league, match
from sevens.rules import Game, Options, read_records
from sevens.train import Settings, train
from sevens.viewer import explain, replay

ID = "sevens.envs:Sevens-v0"
POLICIES = {"champion": "champion", "champion-history": "champion-history"} | {
    name: SAMPLES / f"policy-v1/{name}.safetensors"
    for name in ("mlp", "symmetric", "symmetric-history")
}


def _summary(seen, rewards):
    return {"seen": checksum(*seen), "rewards": checksum(*rewards), "steps": len(rewards)}


def _aec(**options):
    env, seen, rewards = sevens_v0.env(**options), [], []
    for seed in (1, None):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            observation, reward, over, _, info = env.last()
            seen += [observation["observation"], observation["action_mask"], env.state()]
            seen += [info["winner"], info["cards_left"]] if over else [info["illegal_move"]]
            rewards.append(reward)
            env.step(None if over else observation["action_mask"].argmax())
    return _summary(seen, rewards)


def _parallel():
    env, seen, rewards = sevens_v0.parallel_env(players=3), [], []
    observations, infos = env.reset(seed=2)
    while env.agents:
        agent = infos["player_0"]["active_agent"]
        seen.append(observations[agent]["observation"])
        step = env.step({agent: observations[agent]["action_mask"].argmax()})
        observations, paid, _, _, infos = step
        rewards.append([paid[name] for name in sorted(paid)])
    return _summary(seen, rewards)


def _single(deal=None, action=np.argmax, **options):
    env, seen, rewards = gymnasium.make(ID, **options), [], []
    for seed in (3, None, None):
        (observation, info), over = env.reset(seed=seed, options=deal), False
        while not over:
            seen += [observation, env.action_masks(), info["seat"], info["players"]]
            observation, reward, over, _, info = env.step(action(info["action_mask"]))
            rewards.append(reward)
        seen += [observation, info["winner"], info["cards_left"], info["illegal_move"]]
    return _summary(seen, rewards)


def _vector(**options):
    envs, seen, rewards = gymnasium.make_vec(ID, num_envs=8, **options), [], []
    _, info = envs.reset(seed=4)
    for step in range(40):
        if step == 20:
            envs.set_opponents("dummy")
        observations, paid, over, _, info = envs.step(info["action_mask"].argmax(axis=1))
        seen += [observations, over]
        if over.any():
            ending = info.get("final_info", info)
            seen += [ending["_winner"], ending["winner"][over], ending["cards_left"][over]]
        rewards.append(paid)
    return _summary(seen, rewards)


def _sb3():
    env, seen, rewards = make_sb3_vec_env(8, seed=5), [], []
    env.reset()
    for _ in range(30):
        observations, paid, over, infos = env.step(env.action_masks().argmax(axis=1))
        seen += [observations, *(infos[i]["terminal_observation"] for i in np.flatnonzero(over))]
        rewards.append(paid)
    return _summary(seen, rewards)


def _own_reward(games):
    left = games.pips_left - games.cards_left * np.bitwise_count(games.hands)
    return games.won * games.players + games.winner[:, None] + left


def environments(folder):
    """Checksums of seeded steps. tests/envs/golden has such games written out."""
    mixed = {"random": 1, "blocker": 2}
    return {
        "AEC": _aec(),
        "AEC, history": _aec(players=7, view="history", reward="pips", opening="any"),
        "AEC, skipping": _aec(players=(3, 5), reward="cards", opening="7S", skip="passes"),
        "parallel": _parallel(),
        "single": _single(),
        "single, mixed": _single(players={3, 5, 6}, opponents=mixed, skip="nothing"),
        "single, listed": _single(opponents=["dummy", "champion"], seat=2, illegal="raise"),
        "single, given deal": _single({"hands": DEAL, "seat": 1}, reward=_own_reward),
        "single, illegal moves": _single(action=np.argmin),
        "vector": _vector(opponents={"smarty", "random"}),
        "vector, same step": _vector(players=(3, 7), view="history", autoreset_mode="SameStep"),
        "SB3": _sb3(),
    }


def _wins(agents, games, **options):
    result = match(agents.split(), games, seed=1, **options)
    return [round(player.win_rate * result.games) for player in result.players]


def matches(folder):
    """Seeded results, from Python and from the commands."""
    sevens("match random dummy smarty --games 3 --seed 2 --record", folder / "games")
    record = next(read_records(folder / "games"))
    line = json.loads((folder / "games").read_text().splitlines()[0])
    (folder / "input.txt").write_text(POSITION)
    sevens("move champion", folder)
    printed = sevens_json("match blocker smarty random --games 300")["players"][0]
    ranked = league(["smarty", "random", "dummy"], 480, players=(3, 4), seed=3)
    compared = compare("smarty", "random", seed=4)
    explained = explain("blocker", folder / "input.txt", players=4, redeals=256)
    return {
        "heuristics": _wins("random dummy smarty outermost blocker", 2000),
        "seven seats": _wins("random dummy smarty outermost blocker random dummy", 700),
        "any opening": _wins("random dummy blocker", 900, opening="any"),
        "champions": _wins("champion champion-history smarty random", 400),
        "search": _wins("search,redeals=128 smarty random dummy", 200),
        "search on a policy": _wins("search,base=champion,redeals=64 smarty smarty", 60),
        "match command": {key: printed[key] for key in ("agent", "win_rate", "low", "high")},
        "record": {key: line[key] for key in ("agents", "opening", "hands", "moves", "winner")},
        "record read": [list(record.agents), record.game.winner, record.game.after(9).table],
        "league": {row.agent: [row.win_rate, round(row.rating, 1)] for row in ranked.standings},
        "compare": [compared.verdict, compared.games, compared.difference],
        "contest": sevens_json("contest smarty random dummy blocker --weeks 3 --repeats 10")[
            "standings"
        ],
        "explain": {row.card: row.win_rate for row in explained.cards},
        "move": (folder / "move.txt").read_text().strip(),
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
    """The moves of policies, what a bot is shown, and how a league knows each agent."""
    found = {}
    for name, source in POLICIES.items():
        policy, view = load(source), "history" if "history" in name else "contest"
        moves = np.concatenate(watched(policy.act))
        inputs = watched(lambda views, view=view: (views.observations(view), views.action_masks()))
        observations, masks = map(np.concatenate, zip(*inputs, strict=True))
        found[name] = {
            "moves": " ".join(map(str, moves)),
            "predicts them": np.array_equal(policy.predict(observations, masks), moves),
            "fingerprint": policy.fingerprint(),
        }
    built_in = ("random", "dummy", "smarty", "outermost", "blocker", "search")
    others = {name: name for name in built_in}
    others |= {"function": f"{PINS}/bots/highest.py:highest", "program": PINS / "bots/program"}
    found["fingerprints"] = {name: load(source).fingerprint() for name, source in others.items()}
    view = watched(lambda views: views[0])[3]
    fields = "hand table playable players hand_sizes history ruled_out"
    found["view"] = {name: getattr(view, name) for name in fields.split()}
    found["card"] = [(card := view.hand[0]), card.rank, card.suit, card.action]
    return found


def defaults(folder):
    """What `opening`, `reward` and the `agent` of a replay come to when they are not given."""
    from safetensors import safe_open

    def stored(file):
        with safe_open(file, "np") as tensors:
            return json.loads(tensors.metadata()["sevens"])["options"]

    def opening(command):
        sevens(f"{command} --games 8 --record", record := folder / command.split()[0])
        return next(read_records(record)).game.opening

    def page(*agent):
        sevens("replay", folder / "match", *agent, "--out", folder / "page.html")
        return (folder / "page.html").read_bytes()

    train(Settings(steps=1, games=8, eval_games=8, evaluations=1, snapshots=1), folder / "run")
    return {
        "Game": [Game(DEAL).opening, Game(DEAL).playable],
        "Options": Options().to_json(),
        "Settings": stored(folder / "run/policy.safetensors"),
        "match": opening("match smarty smarty smarty"),
        "compare": opening("compare smarty random"),
        "league": opening(f"league smarty random --out {folder / 'ladder'}"),
        "replay asks champion": page() == page("--agent", "champion"),
        "so does the function": replay(folder / "match", folder / "p.html").read_bytes() == page(),
    }
