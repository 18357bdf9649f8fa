"""The shipped lookup policies."""

import pytest

from sevens.agents import load
from sevens.agents.agent import in_loop
from sevens.league import match
from sevens.train import Settings


@pytest.mark.parametrize(
    ("name", "rules", "among", "at_least"),
    [
        ("swift", "contest", "smarty", 0.275),
        ("champion-shichinarabe", "shichinarabe", "miser", 0.44),
    ],
)
def test_it_is_compiled_strong_and_made_by_its_settings_file(name, rules, among, at_least):
    policy = load(name)
    assert in_loop(policy) and policy.options.players == (3, 4, 5, 6, 7)
    assert Settings.from_toml(name) == Settings(**policy.training["settings"])
    assert match([policy, among, among, among], 200_000, rules=rules).players[0].low > at_least
