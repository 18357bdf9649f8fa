"""The agent that plays and advises when the user names none."""

from contextlib import suppress

from ..agents.agent import Agent, check_rules
from ..agents.loading import load
from ..rules.variants import Rules
from ..support.errors import UserError

_STRONGEST_FIRST = ("champion", "champion-shichinarabe")


def default_agent(rules: Rules) -> Agent:
    """The first champion that can play under these rules, or else `miser`, which plays any."""
    for agent in map(load, _STRONGEST_FIRST):
        with suppress(UserError):
            check_rules(agent, rules)
            return agent
    return load("miser")
