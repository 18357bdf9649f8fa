"""Probes of the public surface: names, signatures, commands, flags and JSON keys."""

import dataclasses
import inspect
import json
import re
from collections.abc import Mapping
from importlib import import_module

import gymnasium
import pettingzoo
from pins.common import DEAL, POSITION, sevens, sevens_json

from sevens.agents import load
from sevens.envs import make_sb3_vec_env, sevens_v0
from sevens.rules import Game, Options
from sevens.train import Settings

PACKAGES = "agents cli envs envs.sevens_v0 export league rules train viewer"
COMMANDS = (
    "train sweep exploit import match league compare contest study "
    "export check-bot move play explain replay"
)
# Users get these from sevens and never build them, so only their members are pinned.
RECEIVED = "BotReport Comparison Estimate Explanation LeagueResult MatchResult PlayerResult Views"
# These may default to None, "as the rules say". `play.defaults` pins what they then do.
SET_BY_THE_RULES = ("opening", "reward", "agent")


def signature(function):
    """Each parameter's place and default. No other may become required."""
    described, required = {}, []
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind == each.VAR_KEYWORD or each.name in ("self", "cls"):
            continue
        described[each.name] = "keyword" if each.kind == each.KEYWORD_ONLY else f"place {place}"
        if each.default is each.empty:
            required.append(each.name)
        elif each.name not in SET_BY_THE_RULES:
            described[f"{each.name}="] = repr(each.default)
    return described | {"(required)": " ".join(required)}


def members(cls):
    """The public fields, properties and methods that sevens gave a class."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("sevens.")]
    found = {name for base in ours for name in vars(base) if not name.startswith("_")}
    if dataclasses.is_dataclass(cls):
        found |= {field.name for field in dataclasses.fields(cls)}
    return sorted(found)


def present(names):
    return dict.fromkeys(names, True)


def names(folder):
    found = {}
    for package in PACKAGES.split():
        module = import_module(f"sevens.{package}")
        for name in module.__all__:
            value, path = getattr(module, name), f"{package}.{name}"
            if package == "envs.sevens_v0" or inspect.ismodule(value):
                found[path] = True  # The libraries' interfaces, which play.py steps through.
            elif inspect.isclass(value):
                found[path] = present(members(value))
                if name in ("Game", "Options", "Settings", "View"):
                    found[f"{path}()"] = signature(value)
                for member in members(value):
                    if callable(method := getattr(value, member, None)):
                        found[f"{path}.{member}()"] = signature(method)
            elif callable(value):
                found[f"{path}()"] = signature(value)
            else:
                found[path] = value
    return found


def _plain(value):
    return dict(value) if isinstance(value, Mapping) else repr(value)


def documented(folder):
    """What the manual says of objects whose classes no `__all__` lists, and default values."""
    aec = "reset step last observe agent_iter action_space observation_space state render close"
    single = "reset step action_masks set_opponents render close"
    objects = {
        "AEC": (pettingzoo.make("aec", "sevens/sevens-v0"), aec),
        "raw AEC": (sevens_v0.raw_env(), aec),
        "parallel": (pettingzoo.make("parallel", "sevens/sevens-v0"), "reset step state render"),
        "single": (gymnasium.make("sevens.envs:Sevens-v0"), single),
        "vector": (gymnasium.make_vec("sevens.envs:Sevens-v0", num_envs=2), single),
        "SB3": (make_sb3_vec_env(2), f"{single} env_method get_attr"),
        "policy": (load("champion"), "name act probabilities fingerprint predict"),
        "game": (Game(DEAL), "deal opening players turn winner history"),
    }
    found = {
        title: {name: hasattr(type(value), name) or hasattr(value, name) for name in listed.split()}
        for title, (value, listed) in objects.items()
    }
    found["policy.predict()"] = signature(load("champion").predict)
    for value in (Options(), Settings()):
        fields = (field.name for field in dataclasses.fields(value))
        defaults = {name: getattr(value, name) for name in fields if name not in SET_BY_THE_RULES}
        found[f"{type(value).__name__}()"] = json.loads(json.dumps(defaults, default=_plain))
    return found


def flags(folder):
    """The flags that each command's help lists, and the defaults that it shows."""
    found = {}
    for command in COMMANDS.split():
        listed, defaults = [], {}
        for row in sevens(f"{command} --help").splitlines():
            if start := re.match(r"\W*?(?:[A-Z-]+ +)?((?:--[a-z-]+ +)+)", row):
                listed += start[1].split()
                flag, default = start[1].split()[0], re.search(r"\[default: (.*?)\]", row)
                if default and flag[2:] not in SET_BY_THE_RULES:
                    defaults[flag] = default[1]
        found[command], found[f"{command}'s defaults"] = present(listed), defaults
    return found


def shape(value):
    """A JSON value with types in place of its leaves, and one item for each list."""
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    if isinstance(value, list):
        return {"[]": shape(value[0])} if value else {}
    return {bool: "flag", int: "number", float: "number", str: "text"}.get(type(value), {})


def json_keys(folder):
    (folder / "input.txt").write_text(POSITION)
    sevens("export champion --lang python --out", folder / "entry")
    printed = {
        "match": sevens_json("match smarty random dummy --games 3 --record", folder / "games"),
        "record": json.loads((folder / "games").read_text().splitlines()[0]),
        "league": sevens_json("league smarty blocker outermost --games 48 --out", folder / "l"),
        "compare": sevens_json("compare smarty random --against dummy --games 400"),
        "contest": sevens_json("contest smarty random dummy --repeats 10"),
        "study": sevens_json("study --games 100"),
        "explain": sevens_json("explain --players 4 --redeals 64 champion", folder / "input.txt"),
        "check-bot": sevens_json("check-bot --games 1", folder / "entry"),
    }
    return shape(printed)


def training_json_keys(folder):
    tiny = "--steps 1 --games 8 --eval-games 8 --evaluations 1 --snapshots 1 --final-games 40"
    printed = {
        "sweep": sevens_json(f"sweep width=4 --seeds 2 --jobs 1 {tiny} --out", folder / "sweep"),
        "sweep.json": json.loads((folder / "sweep/sweep.json").read_text()),
        "exploit": sevens_json(f"exploit smarty {tiny} --out", folder / "exploit"),
    }
    return shape(printed)
