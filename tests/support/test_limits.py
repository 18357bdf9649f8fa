import re

from specimens import REPOSITORY

from sevens.support import limits


def test_the_manual_lists_every_limit_with_its_value():
    listed = re.findall(
        r"^\| (.+) \| ([\d,]+) \|$", (REPOSITORY / "docs/limits.md").read_text(), re.M
    )
    every = [each for each in vars(limits).values() if isinstance(each, limits.Limit)]
    assert listed == [(limit.what, f"{limit.most:,}") for limit in every]
