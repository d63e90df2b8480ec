"""The table in docs/architecture.md is true."""

import ast
import re

from tests.support.manual import ROOT, page

PACKAGE = ROOT / "streams/pagecover"
TABLE = page("architecture.md").partition("## The package")[2].split("\n## ")[0]
ROWS = [re.findall(r"`(\w+)`", row) for row in re.findall(r"^\| (`.*?) \|", TABLE, re.MULTILINE)]
LEVEL = {part: level for level, row in enumerate(ROWS) for part in row}


def imports():
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and not part.startswith("_"):
                for name in node.names:
                    package, imported, *_ = f"{node.module}.{name.name}".split(".")
                    if package == "pagecover" and imported != part:
                        yield part, imported


def test_every_part_is_listed():
    parts = {path.stem for path in PACKAGE.iterdir() if path.suffix in ("", ".py")}
    assert {part for part in parts if not part.startswith("_")} == set(LEVEL)


def test_imports_run_one_way():
    edges = set(imports())
    assert {edge for edge in edges if LEVEL[edge[0]] > LEVEL[edge[1]]} == set()
    assert {edge for edge in edges if edge[::-1] in edges} == set()


def test_only_one_folder_imports_faust():
    importing = re.compile(r"^\s*(from|import) (faust|mode)\b", re.MULTILINE)
    folders = {file.parent for file in PACKAGE.rglob("*.py") if importing.search(file.read_text())}
    assert folders == {PACKAGE / "worker/faust"}
