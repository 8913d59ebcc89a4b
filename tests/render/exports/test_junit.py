from xml.etree import ElementTree

from pairbench.records.settings import Options
from pairbench.render.exports.junit import render_junit
from pairbench.render.wording.text import visible
from tests.support.sample_runs import awkward_run, every_verdict, run_of


def parsed(run):
    return ElementTree.fromstring(render_junit(run).encode()).find("testsuite")


def having(suite, tag):
    return {test.get("name") for test in suite if test.find(tag) is not None}


def test_red_is_what_fails_the_run():
    suite = parsed(every_verdict())
    assert having(suite, "failure") == {"suite.Sort.time_sort(1000)", "suite.peakmem_load"}
    assert having(suite, "error") == {"suite.time_parse", "suite.time_late"}
    assert "suite.time_io" in having(suite, "skipped")
    counts = [suite.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == ["12", "2", "2", "4"]
    assert "To measure again: pairbench gate" in suite.find("*/failure").text
    assert "Traceback" in suite.find("*/error").text


def test_strict_fails_the_doubtful():
    run = every_verdict()
    run.options = Options(strict=True)
    doubtful = {"suite.time_io", "suite.track_balance", "suite.time_old"}
    assert having(parsed(run), "failure") > doubtful


def test_a_failed_build_or_an_unfinished_run_is_never_green():
    assert parsed(run_of(errors=["head did not build"])).get("errors") == "1"
    assert parsed(run_of(state="interrupted")).get("errors") == "1"


def test_users_text_stays_text():
    run = awkward_run()
    suite = parsed(run)
    names = {visible(f"{case.id} [{case.env}]") for case in run.cases}
    assert {test.get("name") for test in suite} >= names
    assert suite.find(".//script") is None
