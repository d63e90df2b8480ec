"""What all sections of the configuration share: how keys, words, lists and nulls are read."""

import re
from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel

# Marks a list whose items may hold commas, so that one text is one item.
UNSPLIT = object()


class Element(dict[str, Any]):
    """An XML element. Only the model can tell a list's wrapper from a section."""


class Option(NamedTuple):
    """What kind of value a key takes. For a list, `types` and `words` describe its items."""

    key: str
    types: tuple[Any, ...]
    words: dict[str, str]
    nullable: bool
    is_list: bool
    split: bool

    @property
    def section(self) -> "type[Section] | None":
        classes = (kind for kind in self.types if isinstance(kind, type))
        return next((kind for kind in classes if issubclass(kind, Section)), None)

    @property
    def is_mapping(self) -> bool:
        return any(get_origin(kind) in (dict, Mapping) for kind in self.types)


class Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @classmethod
    def respell(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The same settings in the model's own spelling, so that two files can be merged."""
        spelt: dict[str, Any] = {}
        for name, value in given.items():
            option = options(cls).get(fold(name))
            key = option.key if option else name
            repeated = isinstance(given, Element) and isinstance(value, list)
            if key in spelt or (repeated and option and not option.is_list):
                raise ValueError(f"{key} is given twice")
            spelt[key] = _respell(option, value) if option else value
        return spelt

    @classmethod
    def with_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Add the defaults that depend on other keys. Runs once everything is merged."""
        return given

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: object) -> object:
        if not isinstance(given, Mapping):
            return given
        spelt = cls.respell(given)
        for option in options(cls).values():
            if not option.nullable and spelt.get(option.key, ...) is None:
                del spelt[option.key]  # null means the default
        return cls.with_defaults(spelt)


def fold(name: object) -> str:
    """`minDimensions`, `MIN_DIMENSIONS` and `min-dimensions` are one name."""
    return re.sub("[-_]", "", str(name).strip().lower())


@cache
def options(section: type[Section]) -> dict[str, Option]:
    """A section's keys, by their folded names."""
    found = {}
    for name, field in section.model_fields.items():
        types = _alternatives(field.annotation)
        nullable = NoneType in types
        lists = [kind for kind in types if get_origin(kind) in (tuple, list, frozenset)]
        if lists:
            types = _alternatives(get_args(lists[0])[0])
        literals = (get_args(kind) for kind in types if get_origin(kind) is Literal)
        words = {fold(word): word for group in literals for word in group}
        key = field.alias or name
        split = UNSPLIT not in field.metadata
        found[fold(key)] = Option(key, types, words, nullable, bool(lists), split)
    return found


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return tuple(kind for part in get_args(annotation) for kind in _alternatives(part))
    return (annotation,)


def _respell(option: Option, value: object) -> object:
    if not option.is_list:
        return _scalar(option, value)
    if isinstance(value, Element) and len(value) == 1:
        (value,) = value.values()
        value = value if isinstance(value, list) else [value]
    elif isinstance(value, str) and option.split:
        value = [item.strip() for item in value.split(",") if item.strip()]
    elif isinstance(value, str | Mapping):
        value = [value] if value else []
    if value is None:
        return None if option.nullable else []
    return [_scalar(option, item) for item in value] if isinstance(value, list | tuple) else value


def _scalar(option: Option, value: object) -> object:
    if isinstance(value, bool) and bool not in option.types:
        return str(value).lower()  # or pydantic would take it for the number 1
    if isinstance(value, str) and (option.words or option.types[0] is bool):
        return option.words.get(fold(value), value.strip() or None)
    return value
