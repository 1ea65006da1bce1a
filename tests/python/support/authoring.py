"""Runs the authoring commands in a scratch project, and writes GeoJSON for them."""

import json
import shlex
from contextlib import chdir

from click.testing import CliRunner

from geoldp.cli.main import main
from geoldp.project import Project
from geoldp.project.seeds.store import write_empty_seeds


class Author:
    def __init__(self, root):
        self.root, self.project = root, Project(root)
        (root / "dbt_project.yml").write_text("vars:\n  ldp_regions: \"{{ ref('ldp_regions') }}\"\n")
        write_empty_seeds(self.project)

    def _invoke(self, line):
        with chdir(self.root):
            return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)

    def run(self, *lines):
        """The output of the last command. All must succeed."""
        for line in lines:
            result = self._invoke(line)
            assert result.exit_code == 0, result.output
        return result.output

    def refused(self, line):
        """The message of a command that must fail and change nothing."""
        before = self.files()
        result = self._invoke(line)
        assert result.exit_code != 0, result.output
        assert self.files() == before
        return result.output

    def files(self):
        return {path: path.read_bytes() for path in self.root.glob("*/*")}

    def edit(self, seed, change):
        path = self.project.seed(f"ldp_{seed}")
        before = path.read_bytes().decode()
        after = change(before)
        assert after != before
        path.write_bytes(after if isinstance(after, bytes) else after.encode())

    def geojson(self, document):
        (self.root / "b.geojson").write_text(json.dumps(document))
        return "b.geojson"


def ring(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


def feature(geometry, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def collection(*features):
    return {"type": "FeatureCollection", "features": list(features)}
