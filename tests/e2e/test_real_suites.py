"""The test suites of real runtimes give the same status and output bare and wrapped."""

import pytest
from real_suites import QUICK, differences


@pytest.mark.parametrize("name", QUICK)
def test_a_real_suite_runs_as_it_does_bare(here, name):
    assert differences(QUICK[name], here) == {}
