"""The dbt package's macros, rendered for DuckDB without dbt."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from types import CodeType, SimpleNamespace
from typing import Any, NoReturn

import jinja2

from geoldp.files.engine import identifier

Macro = Callable[..., Any]

_DEFINITION = re.compile(r"{%-?\s*macro\s+(\w+)")
_JINJA = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


class _Return(Exception):
    """Carries a macro's `return` out of Jinja, which has no such statement."""


class Macros:
    """The macros of these files, as attributes. A file is compiled when one of its macros is first used.

    Of two macros with one name the later counts, and `overrides` come last of all. A macro that touches a
    warehouse needs more of dbt's `context`, which `project.models` gives.
    """

    def __init__(
        self, files: Iterable[Path], context: Mapping[str, Any] | None = None, **overrides: Macro
    ) -> None:
        texts = (path.read_text(encoding="utf-8") for path in files)
        self._sources = {name: text for text in texts for name in _DEFINITION.findall(text)}
        vars(self).update(overrides)
        names = {**_JINJA.globals, "geoldp": self, **_context(self._dispatch), **(context or {})}
        self._compile = cache(lambda text: jinja2.Template.from_code(_JINJA, _code(text), names))

    def render(self, model: Path, **names: Any) -> str:
        return self._compile(model.read_text(encoding="utf-8")).render(names)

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


@cache
def _code(text: str) -> CodeType:
    """Compiling is as slow as counting a million reports, so Jinja keeps the code in a temporary file."""
    try:
        kept = jinja2.FileSystemBytecodeCache()
        bucket = kept.get_bucket(_JINJA, f"geoldp {jinja2.__version__} {text}", None, text)
        if bucket.code is None:
            bucket.code = _JINJA.compile(text)
            kept.set_bucket(bucket)
        return bucket.code
    except (OSError, RuntimeError):  # The folder is full or read-only, or belongs to another user.
        return _JINJA.compile(text)


def _return(value: Any) -> NoReturn:
    raise _Return(value)


def _context(dispatch: Callable[[str, str], Macro]) -> Mapping[str, Any]:
    """What the macros use of dbt's context, with the results that dbt-duckdb gives."""
    return {
        "return": _return,
        "adapter": SimpleNamespace(dispatch=dispatch, quote=identifier),
        "target": SimpleNamespace(type="duckdb", name="geoldp"),
        "modules": SimpleNamespace(re=re, datetime=datetime),
        "api": {"Column": {"translate_type": lambda name: "TEXT" if name.lower() == "string" else name}},
        "dbt": {
            "date_trunc": lambda unit, date: f"date_trunc('{unit}', {date})",
            "escape_single_quotes": lambda text: text.replace("'", "''"),
        },
    }
