"""`geoldp build --period` changes the value that dbt reads, and nothing else in the file."""

import pytest

from geoldp import InvalidInput
from geoldp.building.period import set_period
from geoldp.project import Project


@pytest.mark.parametrize(
    "text",
    [
        "vars:\n  ldp_period: {}  # ldp_period: all\n",
        "# Zürich \U0001f5fa\r\nvars:\r\n    'ldp_period' : {}\r\n",
        "\ufeffvars: {{ldp_floor: 3, ldp_period: {}}}",
        "vars:\n  ldp_period: month\n  geoldp:\n    ldp_period: {}\n",
        "vars:\n  another_package:\n    ldp_period: month\n  ldp_period: {}\n",
    ],
)
@pytest.mark.parametrize("before", ["all", '"week"'])
def test_only_the_value_changes(tmp_path, text, before):
    path = tmp_path / "dbt_project.yml"
    path.write_bytes(text.format(before).encode())
    set_period(Project(tmp_path), "day")
    assert path.read_bytes() == text.format("day").encode()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("vars:\n  ldp_period: \"{{ env_var('PERIOD', 'week') }}\"\n", "from elsewhere.*env_var"),
        ("vars:\n  ours: &shared week\n  ldp_period: *shared\n", "from elsewhere"),
        ("name: city\n", "must have `ldp_period: week`"),
    ],
)
def test_a_value_that_is_not_there_to_change_is_named(tmp_path, text, words):
    path = tmp_path / "dbt_project.yml"
    path.write_text(text)
    with pytest.raises(InvalidInput, match=words):
        set_period(Project(tmp_path), "day")
    assert path.read_text() == text
