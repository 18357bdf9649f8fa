"""Probes of the keys that commands print with --json."""

import json

from pins.common import POSITION, sevens, sevens_json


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
