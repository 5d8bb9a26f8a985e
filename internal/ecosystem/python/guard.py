# Loaded by every Python that a check starts. An editable install points at the
# user's checkout; this points it at the tree under test instead.
import os
import sys


def _guard():
    here = os.path.dirname(os.path.abspath(__file__))
    support = os.path.dirname(here)  # this file is in an archive there
    workspace = os.path.dirname(os.path.dirname(support))
    with open(os.path.join(support, "checkouts"), "rb") as listing:
        checkouts = [os.fsdecode(name) for name in listing.read().split(b"\0") if name]
    # The interpreter and its installed packages may themselves live in the checkout.
    own = tuple(os.path.realpath(prefix) + os.sep + "lib" for prefix in (sys.prefix, sys.base_prefix))

    def relocate(path):
        real = os.path.realpath(path) + os.sep
        if not os.path.isabs(path) or real.startswith((workspace + os.sep,) + own) or "-packages" + os.sep in real:
            return path
        for checkout in checkouts:
            if real.startswith(checkout + os.sep):
                return os.path.normpath(workspace + real[len(checkout):])
        return path

    class Relocating:
        """Stands in for an import hook that an installer has added."""

        def __init__(self, finder):
            self.finder = finder

        def __getattr__(self, name):
            return getattr(self.finder, name)

        def find_spec(self, name, path=None, target=None):
            spec = self.finder.find_spec(name, path, target)
            if spec is None or not spec.origin or relocate(spec.origin) == spec.origin:
                return spec
            from importlib.util import spec_from_file_location

            os.path.exists(os.path.realpath(spec.origin) + ".actiond-redirected")  # tells the observer
            origin = relocate(spec.origin)
            return spec_from_file_location(name, origin) if os.path.exists(origin) else None

    if "ACTIOND_TESTS" in os.environ and sys.version_info >= (3, 8):
        import actiond_tests  # noqa: F401

    sys.path[:] = [relocate(entry) for entry in sys.path if entry != here]
    for index, finder in enumerate(sys.meta_path):
        module = getattr(finder, "__module__", "")
        if module.startswith(("_frozen_importlib", "_distutils_hack", "_virtualenv")) or not hasattr(finder, "find_spec"):
            continue
        sys.meta_path[index] = Relocating(finder)
        for paths in getattr(sys.modules.get(module), "NAMESPACES", {}).values():  # of setuptools
            paths[:] = map(relocate, paths)

    # The installation may have a sitecustomize of its own, which this one hides.
    ours = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules["sitecustomize"] = ours


if sys.version_info[0] > 2:  # noqa: UP036 - a check may start any Python
    _guard()
