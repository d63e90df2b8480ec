"""What we override or reach for in Faust, mode and aiokafka is still there.

An override that they no longer call fails in silence. The names are read from our own source.
"""

import ast
import importlib
import inspect
import re
from functools import cache
from pathlib import Path

import pytest

import pagecover

LIBRARIES = ("faust", "mode", "aiokafka")
PACKAGE = Path(pagecover.__file__).parent
IMPORTS_ONE = re.compile(rf"^(from|import) ({'|'.join(LIBRARIES)})\b", re.MULTILINE)
TREES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(file.read_text())
    for file in PACKAGE.rglob("*.py")
    if IMPORTS_ONE.search(file.read_text())
}


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def foreign_bases(cls):
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] in LIBRARIES]


def inherits(cls, name):
    return any(
        hasattr(base, name)
        or name in inspect.get_annotations(base)
        or re.search(rf"\bself\.{name}\b[^\n(]*=", inspect.getsource(base))
        for base in foreign_bases(cls)
    )


def subclasses():
    for module, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                cls = getattr(importlib.import_module(module), node.name)
                if foreign_bases(cls):
                    yield pytest.param(cls, node, id=f"{module}.{node.name}")


@cache
def our_uses():
    """Every attribute that we read from anything but `super()`."""
    return {
        node.attr
        for tree in TREES.values()
        for node in nodes(tree, ast.Attribute)
        if ast.unparse(node.value) != "super()"
    }


@cache
def their_names():
    folders = [Path(importlib.import_module(name).__file__).parent for name in LIBRARIES]
    text = "".join(file.read_text() for folder in folders for file in folder.rglob("*.py"))
    return set(re.findall(r"(?:def |class |self\.)(_\w+)", text))


def missing_from_bases(cls, tree):
    defined = {name for name in vars(cls) if not name.startswith("__")} - {"_abc_impl"}
    attributes = nodes(tree, ast.Attribute)
    on_self = [node for node in attributes if ast.unparse(node.value) == "self"]
    assigned = {node.attr for node in on_self if isinstance(node.ctx, ast.Store)}
    names = {node.id for node in nodes(tree, ast.Name) if isinstance(node.ctx, ast.Load)}
    needed = defined - our_uses() - names  # only the library can be using these
    needed |= {node.attr for node in attributes if ast.unparse(node.value) == "super()"}
    needed |= {node.attr for node in on_self} - defined - assigned
    needed |= inspect.get_annotations(cls).keys() - defined
    return {name for name in needed if not inherits(cls, name)}


@pytest.mark.parametrize(("cls", "tree"), list(subclasses()))
def test_what_a_subclass_overrides_or_inherits_exists(cls, tree):
    assert missing_from_bases(cls, tree) == set()


def test_a_name_that_has_gone_is_noticed():
    source = """
class Outdated(AIOKafkaClient):
    def _override(self): ...
    def _get_conn(self): return super()._inherited(self._field, self._conns)
"""
    scope = {"AIOKafkaClient": importlib.import_module("aiokafka.client").AIOKafkaClient}
    exec(source, scope)
    missing = missing_from_bases(scope["Outdated"], ast.parse(source))
    assert missing == {"_override", "_inherited", "_field"}


@pytest.mark.parametrize("module", TREES)
def test_the_private_parts_of_their_objects_exist(module):
    tree = TREES[module]
    used = {node.attr for node in nodes(tree, ast.Attribute) if ast.unparse(node.value) != "self"}
    ours = {node.name for node in nodes(tree, ast.FunctionDef | ast.AsyncFunctionDef)}
    ours |= {"_asdict", "_fields", "_replace", "_exit"}  # of a NamedTuple, and of `os`
    assert set(filter(is_private, used)) - ours - their_names() == set()


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("conn", "AIOKafkaConnection"),
        ("admin.client", "AIOKafkaClient"),
        ("consumer.consumer", "AIOKafkaClient"),
        ("producer.producer", "AIOKafkaClient"),
        ("consumer.fetcher", "MemoryRecords"),
        ("record.memory_records", "DefaultRecordBatch"),
    ],
)
def test_a_module_still_builds_the_class_that_we_replace_in_it(module, name):
    tree = ast.parse(inspect.getsource(importlib.import_module(f"aiokafka.{module}")))
    assert name in {ast.unparse(call.func) for call in nodes(tree, ast.Call)}
