"""The README's examples. .ci/run runs its two make commands."""

import re

from support.manual import blocks
from support.real_data import CHECKOUT


def test_its_python_draws_a_map(reader):
    reader.follow("README.md", skip=("debiased as", "# "))
    assert reader.names["city"].cells[0] in (reader.folder / "city.html").read_text(encoding="utf-8")


def test_its_formula_is_the_models():
    [formula] = blocks("README.md", "sql")
    assert formula in (CHECKOUT / "models/intermediate/estimates/int_ldp__cell_estimates.sql").read_text()


def test_its_settings_are_those_of_the_guide():
    shown, followed = ("".join(blocks(page, "yaml")) for page in ("README.md", "docs/how-to/dbt-package.md"))
    assert shown and set(shown.splitlines()) <= set(followed.splitlines())


def test_links_from_outside_the_manual_lead_to_files():
    """`make docs` checks those inside it."""
    for page in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md"):
        for target in re.findall(r"\]\((?!https:)([^)#]+)", (CHECKOUT / page).read_text(encoding="utf-8")):
            assert (CHECKOUT / target).exists(), (page, target)
