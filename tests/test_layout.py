"""Imports run one way, and stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

import netdesign

ROOT = Path(__file__).parent.parent
PACKAGES = {"netdesign", "networks", "solvers", "maps"}


def imported_packages(path):
    return {name.split(".")[0] for name in imported_modules(path)}


@pytest.mark.parametrize("package", ["networks", "solvers", "maps"])
def test_lower_packages_import_none_of_ours(package):
    paths = list((ROOT / package).rglob("*.py"))
    assert paths
    assert {name for path in paths for name in imported_packages(path)} & PACKAGES == {package}


# Each package's parts from the bottom up. A part imports only from itself and those before it.
LAYERS = {
    "netdesign": "packages wording inputs model results api studies comparing bilevel web cli __main__",
    "networks": "errors notes log limits distance staging "
    "tidy formats tables stored synthetic examples importers",
}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def imported_modules(path):
    """Wherever the import stands: in a function, or for type checkers only."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


IMPORTS = {name: set(imported_modules(path)) & MODULES.keys() for name, path in MODULES.items()}


def test_no_modules_and_no_folders_import_each_other_in_a_circle():
    assert not next(nx.simple_cycles(nx.DiGraph(IMPORTS)), None)
    folder = {
        name: name if path.name == "__init__.py" else name.rpartition(".")[0]
        for name, path in MODULES.items()
    }
    between = nx.DiGraph(
        (folder[name], folder[other]) for name, others in IMPORTS.items() for other in others
    )
    # A folder's own files may lie above or below its subfolders, so circles are sought among siblings.
    between.remove_edges_from([(a, b) for a, b in between.edges if a.startswith(b) or b.startswith(a)])
    assert not next(nx.simple_cycles(between), None)


@pytest.mark.parametrize("package", LAYERS)
def test_each_part_imports_only_those_below_it(package):
    rank = {f"{package}.{part}": place for place, part in enumerate(LAYERS[package].split())}
    part = {name: ".".join(name.split(".")[:2]) for name in MODULES if name.startswith(f"{package}.")}
    upwards = [
        (name, other)
        for name in part
        for other in IMPORTS[name]
        if other in part and rank[part[other]] > rank[part[name]]
    ]
    assert not upwards
    assert set(part.values()) == rank.keys()


def test_the_app_script_imports_only_netdesign():
    assert set(imported_packages(ROOT / "app.py")) & PACKAGES == {"netdesign"}


def test_type_checkers_see_each_public_name_as_what_it_is():
    source = ast.parse(Path(netdesign.__file__).read_text(encoding="utf-8"))
    imports = next(node for node in source.body if isinstance(node, ast.If)).body
    homes = {node.names[0].asname: node.module for node in imports}
    assert homes.pop("bilevel") == "netdesign"
    assert homes == {name: getattr(netdesign, name).__module__ for name in netdesign.__all__}


def loaded_by(code, folder):
    script = f"import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules)); {code}"
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=True
    )
    return set(run.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("code", ["import netdesign", "from netdesign.cli import main; main(['--help'])"])
def test_importing_and_asking_for_help_load_no_heavy_library(code, tmp_path):
    assert not loaded_by(code, tmp_path) & {"numpy", "pandas", "scipy", "numba", "folium"}


def test_a_design_loads_only_what_it_uses(tmp_path):
    loaded = loaded_by("from netdesign.cli import main; main(['design', 'seville'])", tmp_path)
    assert "numba" in loaded
    assert not loaded & {"pyomo", "matplotlib", "jax", "cvxpy", "openpyxl", "distributed"}
