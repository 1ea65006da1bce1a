"""The package's macros rendered without dbt, so that a test of their SQL pays for the SQL alone."""

from pathlib import Path
from types import SimpleNamespace

import jinja2

ROOT = Path(__file__).parents[3]


class _Return(Exception):
    pass


def _return(value):
    raise _Return(value)


def _returning(macro):
    def call(*arguments, **options):
        try:
            return macro(*arguments, **options)
        except _Return as returned:
            return returned.args[0]

    return call


def load_macros(*folders, engine="duckdb", **overrides):
    """The macros of dialect/ and these folders, as attributes. `overrides` replace macros by name."""
    macros = {}
    geoldp = SimpleNamespace()
    environment = jinja2.Environment(extensions=["jinja2.ext.do"])
    environment.globals |= {
        "geoldp": geoldp,
        "return": _return,
        "target": SimpleNamespace(type=engine),
        "api": SimpleNamespace(Column=SimpleNamespace(translate_type=lambda _: "text")),
        "adapter": SimpleNamespace(
            dispatch=lambda name, _: macros.get(f"{engine}__{name}") or macros[f"default__{name}"]
        ),
    }
    for folder in ("dialect", *folders):
        for path in (ROOT / "macros" / folder).rglob("*.sql"):
            module = environment.from_string(path.read_text(encoding="utf-8")).module
            macros |= {name: _returning(macro) for name, macro in vars(module).items() if name[0] != "_"}
    vars(geoldp).update(macros | overrides)
    return geoldp
