from pathlib import Path

import pytest

from support.authoring import Author


@pytest.fixture
def author(tmp_path):
    return Author(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def shared_parsing():
    """Parsing is half of a small build, so a project starts from the saved parse of one like it."""
    from dbt.cli.main import dbtRunner

    invoke, parses, seen = dbtRunner.invoke, {}, {}

    def sharing(runner, arguments, **options):
        saved, settings = Path("target/partial_parse.msgpack").absolute(), Path("dbt_project.yml")
        key = settings.read_bytes() if settings.exists() else None
        if key in parses and seen.get(saved) != key:
            saved.parent.mkdir(exist_ok=True)
            saved.write_bytes(parses[key])
        outcome = invoke(runner, arguments, **options)
        seen[saved] = key
        if key and outcome.success and saved.exists():
            parses.setdefault(key, saved.read_bytes())
        return outcome

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dbtRunner, "invoke", sharing)
        patch.setattr("dbt.contracts.graph.manifest.Manifest.write", lambda *_: None)  # no test reads it
        yield
