"""Every probe, by the name of its file in expected/. A probe takes an empty folder."""

import json

from pins import play, printed, stores

PROBES = {
    probe.__name__: probe
    for probe in (
        printed.json_keys,
        printed.training_json_keys,
        play.environments,
        play.matches,
        play.agents,
        stores.stored_league,
        stores.stored_run,
    )
}


def observe(name, folder):
    """What a probe finds, as JSON would hold it, to seven decimals."""
    text = json.dumps(PROBES[name](folder))
    return json.loads(text, parse_float=lambda number: round(float(number), 7))
