import csv
import io

import pandas as pd

from pairbench.render.exports.table import case_table, render_csv
from tests.support.sample_runs import awkward_run, every_verdict, measured, run_of


def test_a_row_for_each_case():
    table = case_table(every_verdict()).set_index("id")
    row = table.loc["suite.Sort.time_sort(1000)"]
    assert (row.verdict, row.ratio, row.param_n, row.rounds) == ("worse", 1.052, "1000", 8)
    assert row.ratio_low < row.ratio < row.ratio_high
    assert table.loc["suite.track_balance"].difference == 5
    assert table.blocking.sum() == 2


def test_an_empty_run_has_the_same_columns_and_types():
    empty, full = case_table(run_of()), case_table(run_of(measured("a.time_x")))
    assert list(empty) == list(full)
    assert empty.ratio.dtype == full.difference.dtype == float


def test_pandas_reads_the_csv_back():
    run = every_verdict()
    read = pd.read_csv(io.BytesIO(render_csv(run)))
    columns = ["id", "verdict", "ratio", "base", "head", "difference", "blocking"]
    pd.testing.assert_frame_equal(read[columns], case_table(run)[columns], rtol=1e-12, atol=0)


def test_no_text_is_a_formula():
    run = awkward_run()
    rows = list(csv.reader(io.StringIO(render_csv(run).decode("utf-8-sig"))))
    assert len(rows) == len(run.cases) + 1
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


def test_negative_numbers_and_other_alphabets_are_kept():
    data = render_csv(run_of(measured("a.time_é", params={"axis": "-1"})))
    read = pd.read_csv(io.BytesIO(data))
    assert (read["id"][0], read["param_axis"][0]) == ("a.time_é(-1)", -1)
