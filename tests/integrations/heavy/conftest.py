import pytest


def _fail_if_skipped(report):
    """An adapter that was not tested must not look as if it had passed."""
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"an adapter test may not be skipped: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
