"""Writes wheels into a folder, so that tests install without a registry:
this interpreter's pytest with all it imports, and two versions of a tiny library."""
import importlib.util
import pathlib
import sys
import zipfile


def wheel(name, version, files, scripts=""):
    info = f"{name}-{version}.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/entry_points.txt"] = "[console_scripts]\n" + scripts
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(f"{sys.argv[1]}/{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)


sources = {}
for module in "pytest _pytest pluggy iniconfig packaging attr py".split():
    if spec := importlib.util.find_spec(module):
        origin = pathlib.Path(spec.origin)
        folders = spec.submodule_search_locations
        for path in origin.parent.rglob("*.py") if folders else [origin]:
            sources[str(path.relative_to(origin.parents[1 if folders else 0]))] = path.read_bytes()
wheel("pytest", "7.0", sources, "pytest = pytest:console_main\n")
for version in "1", "2":
    wheel("tiny", version, {"tiny.py": f"VERSION = {version}\n"})
