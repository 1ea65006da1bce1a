"""The dbt package's macros, rendered for DuckDB without dbt. Only those that touch no warehouse can be."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2

Macro = Callable[..., Any]

_DEFINITION = re.compile(r"{%-?\s*macro\s+(\w+)")


class _Return(Exception):
    """Carries a macro's `return` out of Jinja, which has no such statement."""


class Macros:
    """The macros of these files, as attributes. A file is compiled when one of its macros is first used.

    Of two macros with one name the later counts, and `overrides` come last of all.
    """

    def __init__(self, files: Iterable[Path], **overrides: Macro) -> None:
        texts = (path.read_text(encoding="utf-8") for path in files)
        self._sources = {name: text for text in texts for name in _DEFINITION.findall(text)}
        vars(self).update(overrides)
        environment = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
        environment.globals |= {"geoldp": self, **_context(self._dispatch)}
        self._compile = cache(environment.from_string)

    def __getattr__(self, name: str) -> Macro:
        if name not in self._sources:
            raise AttributeError(f"There is no macro {name}.")
        macro = getattr(self._compile(self._sources[name]).module, name)

        def call(*arguments: Any, **options: Any) -> Any:
            try:
                return macro(*arguments, **options)
            except _Return as returned:
                return returned.args[0]

        return call

    def _dispatch(self, name: str, macro_namespace: str) -> Macro:
        macro: Macro = getattr(self, f"duckdb__{name}", None) or getattr(self, f"default__{name}")
        return macro


def package_macros(package: Path) -> list[Path]:
    return sorted((package / "macros").rglob("*.sql"))


def _return(value: Any) -> NoReturn:
    raise _Return(value)


def _context(dispatch: Callable[[str, str], Macro]) -> Mapping[str, Any]:
    """What the macros use of dbt's context, with the results that dbt-duckdb gives."""
    return {
        "return": _return,
        "adapter": SimpleNamespace(dispatch=dispatch),
        "target": SimpleNamespace(type="duckdb"),
        "modules": SimpleNamespace(re=re, datetime=datetime),
        "api": {"Column": {"translate_type": lambda name: "TEXT" if name.lower() == "string" else name}},
        "dbt": {
            "date_trunc": lambda unit, date: f"date_trunc('{unit}', {date})",
            "escape_single_quotes": lambda text: text.replace("'", "''"),
        },
    }
