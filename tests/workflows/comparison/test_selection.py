import pytest

from pairbench.errors import NothingSelected
from pairbench.records.settings import Options, Settings
from pairbench.workflows.comparison.selection import Selection


@pytest.mark.parametrize(
    ("whole", "cause"), [(True, "the suite has no benchmark"), (False, "--list without --bench")]
)
def test_a_suite_is_called_empty_only_if_all_of_it_was_read(whole, cause):
    with pytest.raises(NothingSelected, match=cause):
        Selection([], Settings(), Options(bench=("^misspelt",)), whole)
