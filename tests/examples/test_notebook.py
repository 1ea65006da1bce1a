"""The example notebook and the code of docs/tutorials/notebook.md run as a reader would run them."""

import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from geoldp.project.scaffold import create_project

ROOT = Path(__file__).parents[2]
# The run is seeded. Another seed would miss the coverage about once in 1,000 runs.
CLAIMS = """
import h3
assert 0.88 <= coverage <= 1, coverage
assert grew.cell.iloc[0] == h3.latlng_to_cell(30 - 0.9 / 111.2, -40 - 3.3 / 96.3, 8), grew
"""


def outputs_of(notebook, folder):
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return [output.get("data", {}) for output in outputs]


def test_the_notebook_goes_from_its_question_to_a_map(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "city.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS))
    shown = outputs_of(notebook, tmp_path)
    assert any("The target 0.0025 is met" in each.get("text/plain", "") for each in shown)
    assert shown[-1]["text/html"].startswith("<iframe") and "A synthetic city" in shown[-1]["text/html"]
    assert not [*tmp_path.iterdir()]


def test_the_code_of_the_manual_runs(tmp_path):
    page = (ROOT / "docs/tutorials/notebook.md").read_text(encoding="utf-8")
    cells = [*map(nbformat.v4.new_code_cell, re.findall(r"```python\n(.*?)```", page, re.DOTALL))]
    project = create_project(tmp_path / "my_project")
    outputs_of(nbformat.v4.new_notebook(cells=cells), tmp_path)
    assert project.protocol_file("city_v1").exists() and (tmp_path / "city.html").exists()
