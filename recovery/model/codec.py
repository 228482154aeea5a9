"""The model as JSON."""

from datetime import timedelta
from typing import Any, TypeVar

from cattrs.preconf.json import make_converter

from recovery.model.table import Table

T = TypeVar("T")

_converter = make_converter(omit_if_default=True)
_converter.register_unstructure_hook(timedelta, timedelta.total_seconds)
_converter.register_structure_hook(timedelta, lambda seconds, _: timedelta(seconds=seconds))
_spell_table = _converter.gen_unstructure_attrs_fromdict(Table)
_converter.register_unstructure_hook(Table, lambda table: _spell_table(table.for_the_record()))


def to_plain(value: object) -> Any:
    """Lists, dicts and scalars, without the fields that have their default."""
    return _converter.unstructure(value)


def from_plain(plain: object, kind: type[T]) -> T:
    return _converter.structure(plain, kind)
