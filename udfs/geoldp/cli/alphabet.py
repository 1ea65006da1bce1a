"""`geoldp alphabet`: add an ordered list of cells to the project."""

from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING

import click

from geoldp.cli.boundary_options import layer_option, warn
from geoldp.cli.printing.seed_notes import writing_seed
from geoldp.project import Project

if TYPE_CHECKING:
    from geoldp.device.alphabet import Alphabet

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_CELLS_SHOWN = 8
_ANTARCTIC_LATITUDE = -60


@click.command("alphabet")
@click.argument("alphabet_id", metavar="ID")
@click.option("--boundary", type=_FILE, help="A file of polygons, with --resolution or --name-property.")
@layer_option
@click.option(
    "--name-property",
    metavar="NAME",
    multiple=True,
    help="Make the features the cells, named by this property. May be repeated.",
)
@click.option("--center", metavar="LAT,LON", help="The middle of a disc of cells.")
@click.option("--rings", type=click.IntRange(min=0), metavar="K", help="Rings of cells around --center.")
@click.option("--resolution", type=click.IntRange(0, 15), help="H3 resolution, for --boundary or --center.")
@click.option("--cells", type=_FILE, help="One H3 id a line. The order is kept; resolutions may be mixed.")
@click.option("--labels", metavar="A,B,C", help="The answers to a question, separated by commas.")
@click.option("--labels-file", type=_FILE, help="The same, one label a line.")
@click.option("--column", metavar="NAME", help="The column to read, where either file is a table.")
@click.option("--buckets", metavar="0,18,65", help="Ascending edges. Both tails get a bucket too.")
def command(
    alphabet_id: str,
    boundary: Path | None,
    boundary_layer: str | None,
    name_property: tuple[str, ...],
    center: str | None,
    rings: int | None,
    resolution: int | None,
    cells: Path | None,
    labels: str | None,
    labels_file: Path | None,
    column: str | None,
    buckets: str | None,
) -> None:
    """Add an alphabet: the cells that a device can report.

    A map ends in the cell `other`, for everywhere else on Earth. Build it from public geography, never from
    check-ins. An id is never overwritten.
    """
    from geoldp.device.alphabet import Alphabet, check_id
    from geoldp.project.seeds import lists
    from geoldp.project.seeds.store import add_alphabets

    if sum(source is not None for source in (boundary, center, cells, labels, labels_file, buckets)) != 1:
        raise click.UsageError(
            "Give exactly one of --boundary, --center, --cells, --labels, --labels-file and --buckets."
        )
    if (center is None) != (rings is None):
        raise click.UsageError("--center and --rings go together.")
    if name_property and (boundary is None or resolution is not None):
        raise click.UsageError(
            "--name-property makes districts: it needs --boundary, and takes no --resolution. To group "
            "hexagons by name, use `geoldp regions`."
        )
    if not name_property and (resolution is None) != (boundary is None and center is None):
        raise click.UsageError(
            "--boundary and --center need --resolution, and no other source takes it. For districts in "
            "place of hexagons, give --boundary with --name-property."
        )
    if boundary_layer is not None and boundary is None:
        raise click.UsageError("--boundary-layer goes with --boundary.")
    if column is not None and cells is None and labels_file is None:
        raise click.UsageError("--column goes with --cells or --labels-file.")
    project = Project.current()
    check_id("alphabet", alphabet_id)

    notes: list[str] = []
    if boundary is not None:
        from geoldp.geo.boundary import read_boundary
        from geoldp.geo.cover import Cover
        from geoldp.geo.districts import district_alphabet

        areas = read_boundary(boundary, name_property, boundary_layer)
        warn(areas.notes)
        if resolution is None:
            alphabet, notes = district_alphabet(alphabet_id, areas.by_name)
        else:
            alphabet = Alphabet.from_h3(alphabet_id, Cover(areas.whole).cells(resolution))
    elif center is not None and rings is not None and resolution is not None:
        from geoldp.geo.cover import disc

        point = lists.split_numbers("--center", center, "40.75,-73.98")
        if len(point) != 2:
            raise click.UsageError(
                f"--center takes two numbers, as in --center=40.75,-73.98, not {center!r}."
            )
        alphabet = Alphabet.from_h3(alphabet_id, disc(point[0], point[1], rings, resolution))
    elif path := cells or labels_file:
        alphabet = lists.alphabet_from_file(alphabet_id, path, column, is_h3=cells is not None)
    elif labels is not None:
        alphabet = Alphabet.from_labels(alphabet_id, lists.split_labels(labels))
    else:
        alphabet = Alphabet.from_edges(
            alphabet_id, lists.split_numbers("--buckets", buckets or "", "0,18,65")
        )

    with writing_seed(project, "ldp_alphabets") as seed:
        add_alphabets(project, [alphabet])
        click.echo(f"Alphabet {alphabet.id}: {alphabet.size:,} cells, in {seed}.")
    if alphabet.kind != "h3":
        more = "; ..." if alphabet.size > _CELLS_SHOWN else ""
        click.echo(f"  {alphabet.kind}: {'; '.join(alphabet.cells[:_CELLS_SHOWN])}{more}")
    if alphabet.is_map:
        _describe_map(alphabet)
    warn(notes)
    click.echo(f"Next: geoldp protocol ID --alphabet {alphabet.id} --epsilon E")


def _describe_map(alphabet: "Alphabet") -> None:
    import h3

    from geoldp.text import counted

    cells = alphabet.cells[:-1]
    if alphabet.kind == "h3":
        resolutions = " and ".join(map(str, sorted(alphabet.resolutions)))
        click.echo(f"  {counted(len(cells), 'H3 cell')} at resolution {resolutions}, then `other`")
        area, middles = sum(map(h3.cell_area, cells)), [*map(h3.cell_to_latlng, cells)]
    else:
        from geoldp.geo.districts import outlines
        from geoldp.geo.geometry import area_km2

        shapes = outlines(alphabet.shapes)
        size = sum(map(len, alphabet.shapes)) / 1000
        click.echo(f"  {counted(len(cells), 'district')}, then `other`; {size:,.1f} kB of shapes")
        area, middles = (
            area_km2(shapes).sum(),
            [shape.representative_point().coords[0][::-1] for shape in shapes],
        )
    lat, lon = (median_low(axis) for axis in zip(*middles, strict=True))
    click.echo(f"  {area:,.{0 if area >= 100 else 3}f} km2 near latitude {lat:.2f}, longitude {lon:.2f}")
    if lat < _ANTARCTIC_LATITUDE:
        click.echo(
            "Warning: these cells lie in the Antarctic. If you meant elsewhere, latitude and longitude are "
            "swapped: GeoJSON puts longitude first, and --center latitude.",
            err=True,
        )
