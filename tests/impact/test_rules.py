"""The manual's table of rules is the code's."""

import re
from pathlib import Path

from pairbench.impact.spread import RULES


def test_the_manual_has_a_row_for_each_rule_in_order():
    page = (Path(__file__).parents[2] / "docs/affected.md").read_text()
    table = page.partition("| A marked |")[2].partition("\n\n")[0]
    rows = [line.split(" | ") for line in table.splitlines()[2:]]

    told = [(re.split(", | or ", when.removeprefix("| ")), then) for when, then, _ in rows]
    assert told == [(when, then) for when, then, _ in RULES]
