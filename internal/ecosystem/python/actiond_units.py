"""Asks actiond which test files of a pytest are likely to fail, and tries those first.

Each is tried in a copy of the process. The run itself keeps its order, since its tests share their state.
Package unit describes the channel.
"""

from __future__ import annotations

import gc
import io
import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

import pytest

_PATIENCE = 60
_TOOL = 4  # an id of sys.monitoring that no kind of tool has a claim to


class _Channel:
    def __init__(self, folder: str) -> None:
        # Tests replace these, and share our process.
        self.encode, self.open, self.write, self.close = json.JSONEncoder().encode, os.open, os.write, os.close
        self.folder, self.group, self.sent = folder + os.sep, f"{os.getpid()}-{time.monotonic_ns()}", 0

    def put(self, name: str, flags: int, text: str) -> None:
        file = self.open(self.folder + name, os.O_WRONLY | flags, 0o600)
        self.write(file, text.encode())
        self.close(file)

    def tell(self, **request: object) -> str:
        self.sent += 1
        name = f"{self.group}-{os.getpid()}-{self.sent}"
        try:
            self.put(name, os.O_CREAT, self.encode(dict(request, group=self.group)))
            self.put("pipe", os.O_NONBLOCK, name + "\n")
        except OSError:  # then we only lack hints
            return ""
        return self.folder + name

    def call(self, **request: object) -> Any:
        path, start = self.tell(**request), time.monotonic()
        while path and time.monotonic() - start < _PATIENCE:
            if os.path.exists(path + ".reply"):
                with open(path + ".reply") as reply:
                    return json.load(reply)
            time.sleep(0.001)
        return None


def _last_line(code: CodeType) -> int:
    import dis

    return max([code.co_firstlineno] + [line or 0 for _, line in dis.findlinestarts(code)])


def _follow_calls(executed: set[CodeType]) -> None:
    def note_frame(frame: FrameType, *_: object) -> None:
        executed.add(frame.f_code)

    # Since Python 3.12, only the first call of each function costs anything.
    monitoring: Any = getattr(sys, "monitoring", None)
    if not monitoring or monitoring.get_tool(_TOOL):
        sys.settrace(note_frame)
        return

    def note_code(code: CodeType, _: int) -> object:
        executed.add(code)
        return monitoring.DISABLE

    monitoring.use_tool_id(_TOOL, "actiond")
    monitoring.register_callback(_TOOL, monitoring.events.PY_START, note_code)
    monitoring.set_events(_TOOL, monitoring.events.PY_START)


class Units:
    def __init__(self, folder: str, root: str, env: dict[str, str], on_fork: Callable[[], None]) -> None:
        self.channel, self.root, self.env, self.on_fork = _Channel(folder), root + os.sep, env, on_fork
        self.reply: dict[str, Any] = {}
        self.left: dict[str, int] = {}
        self.results: dict[str, dict[str, Any]] = {}
        self.is_copy = False

    def file_of(self, node: Any) -> str:
        return self.root + str(node.nodeid).split("::")[0]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_ignore_collect(self) -> Iterator[None]:
        """pytest stats every file on its way, only to tell files from folders."""
        os.path.exists("/dev/null/actiond/glance/on")
        yield
        os.path.exists("/dev/null/actiond/glance/off")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> None:
        if config.option.collectonly:
            return
        files = dict.fromkeys(map(self.file_of, items))
        ask: dict[str, object] = {"noun": "test file", "together": True, "units": [{"name": name} for name in files]}
        if hasattr(sys, "orig_argv"):
            ask["env"] = env = [f"{name}={value}" for name, value in self.env.items()]
            ask["learner"] = {"argv": [sys.executable, *sys.orig_argv[1:]], "dir": os.getcwd(), "env": env}
        self.reply = self.channel.call(ask=ask) or {"run": files}
        chosen = set(self.reply["run"])
        if len(chosen) < len(files):
            config.hook.pytest_deselected(items=[item for item in items if self.file_of(item) not in chosen])
            items[:] = [item for item in items if self.file_of(item) in chosen]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool | None:
        by_file: dict[str, list[Any]] = {}
        for item in session.items:
            by_file.setdefault(self.file_of(item), []).append(item)
        self.left = {name: len(items) for name, items in by_file.items()}
        is_learning = self.reply.get("learning", False)
        for name in self.reply["run"] if is_learning else self.reply.get("alone", []):
            has_failed = name in by_file and not session.testsfailed and not self.passes_alone(name, by_file[name])
            if has_failed and not is_learning:
                time.sleep(1)  # in which actiond stops us
        return is_learning or None

    def passes_alone(self, name: str, items: list[Any]) -> bool:
        sys.stdout.flush()
        gc.freeze()  # or each copy's collections would copy all memory
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about threads, which a file that has passed alone can do without
            child = os.fork()
        if child:
            gc.unfreeze()
            return os.waitpid(child, 0)[1] == 0
        passed = False
        try:
            passed = self.run_alone(name, items)
        finally:
            os._exit(0 if passed else 1)

    def run_alone(self, name: str, items: list[Any]) -> bool:
        self.is_copy = True
        executed: set[CodeType] = set()
        self.on_fork()
        terminal = items[0].config.pluginmanager.get_plugin("terminalreporter")
        if terminal:
            terminal._tw._file = io.StringIO()

        if self.reply.get("learning"):
            os.path.exists(f"/dev/null/actiond/enter//{self.channel.group}/unit/{name}")
            _follow_calls(executed)
        for item, following in zip(items, [*items[1:], None]):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if item.session.testsfailed:
                break
        sys.settrace(None)
        passed = not items[0].session.testsfailed
        if self.reply.get("learning") or not passed:
            spans: dict[str, list[tuple[int, int]]] = {}
            for code in self.own(set(executed)):
                spans.setdefault(code.co_filename, []).append((code.co_firstlineno, _last_line(code)))
            self.channel.tell(done={"name": name, "passed": passed, "spans": spans})
        return passed

    def own(self, executed: set[CodeType]) -> Iterator[CodeType]:
        in_tree = (code for code in executed if code.co_filename.startswith(self.root))
        return (code for code in in_tree if "-packages" not in code.co_filename)

    def pytest_runtest_logreport(self, report: Any) -> None:
        name = self.file_of(report)
        if self.is_copy or name not in self.left:
            return
        result = self.results.setdefault(name, {"name": name, "passed": True, "duration_ns": 0})
        result["duration_ns"] += int(getattr(report, "duration", 0) * 1e9)
        self.left[name] -= report.when == "teardown"
        if result["passed"] and (report.failed or self.left[name] == 0):
            result["passed"] = not report.failed
            self.channel.tell(done=result)
