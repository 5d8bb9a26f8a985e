"""A pytest plugin that appends each result to the file in ACTIOND_TESTS.

Importing it offers it to pytest as an installed plugin would be. So no option or variable
names it, and a pytest that cannot import it does not fail.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # every Python of the check loads this, and typing is slow to import
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_VARIABLE = "ACTIOND_TESTS"


class _Finder:
    def find_spec(self, *_: object) -> None:
        return None

    def find_distributions(self, context: Any = None) -> Iterator[object]:
        if "_pytest" not in sys.modules or _VARIABLE not in os.environ or getattr(context, "name", None):
            return
        from importlib.metadata import Distribution

        class Offer(Distribution):
            def read_text(self, filename: str) -> str | None:
                return {
                    "METADATA": "Name: actiond\nVersion: 1\n",
                    "entry_points.txt": f"[pytest11]\nactiond = {__name__}\n",
                }.get(filename)

            def locate_file(self, path: Any) -> Any:
                return path

        yield Offer()


class _Reporter:
    def __init__(self, channel: str, root: str) -> None:
        import json

        # Tests replace these, and share our process.
        self.encode, self.write = json.JSONEncoder().encode, os.write
        self.channel = os.open(channel, os.O_WRONLY | os.O_APPEND)
        self.root = root + os.sep
        self.running: dict[str, dict[str, Any]] = {}
        self.only_failures = False

    def keep_to_failures(self) -> None:
        self.only_failures = True

    def send(self, event: dict[str, Any]) -> None:
        if self.only_failures and event.get("outcome") != "failed":
            return
        try:
            self.write(self.channel, self.encode(event).encode() + b"\n")
        except OSError:  # a test has closed it; the report and the output still tell
            pass

    def case_of(self, report: Any) -> dict[str, Any]:
        file = self.root + report.nodeid.split("::")[0]
        case = {"id": report.nodeid, "unit": file, "file": file, "outcome": "passed", "duration_ns": 0}
        line = (getattr(report, "location", None) or (None, None))[1]
        return self.running.setdefault(report.nodeid, case if line is None else dict(case, line=line + 1))

    def note(self, report: Any) -> None:
        case = self.case_of(report)
        case["duration_ns"] += int(getattr(report, "duration", 0) * 1e9)
        if report.outcome not in ("failed", "skipped") or case["outcome"] == "failed":
            return
        case["outcome"] = report.outcome
        if report.failed:
            case["tool"], case["detail"] = "pytest", report.longreprtext
            crash = getattr(report.longrepr, "reprcrash", None)
            case["message"] = crash.message if crash else case["detail"].strip().rpartition("\n")[2]
            if crash and str(crash.path).startswith(self.root) and "-packages" not in str(crash.path):
                case["file"], case["line"] = str(crash.path), crash.lineno

    def pytest_sessionstart(self) -> None:
        self.send({"runner": "start"})

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.note(report)
            self.send(self.running.pop(report.nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.note(report)
        if report.when not in ("setup", "call"):  # its teardown, or the crash of its worker
            self.send(self.running.pop(report.nodeid))

    def pytest_unconfigure(self) -> None:
        self.send({"runner": "end"})


def pytest_configure(config: Any) -> None:
    # Without the variable, a pytest that the tests themselves start stays silent.
    env = dict(os.environ)
    channel, units = os.environ.pop(_VARIABLE, ""), os.environ.pop("ACTIOND_UNITS", "")
    if not os.access(channel, os.W_OK):
        return
    root = str(getattr(config, "rootpath", None) or config.rootdir)
    reporter = _Reporter(channel, root)
    config.pluginmanager.register(reporter)
    if units and sys.version_info >= (3, 9):
        sys.path.append(os.path.dirname(__file__))  # which the project's settings may have dropped
        try:
            from actiond_units import Units
        finally:
            sys.path.pop()
        config.pluginmanager.register(Units(units, root, env, reporter.keep_to_failures))


sys.meta_path.append(_Finder())
