"""`geoldp regions`: group a map's cells into named regions."""

from pathlib import Path

import click

from geoldp.cli.boundary_options import layer_option, warn
from geoldp.cli.printing.seed_notes import writing_seed
from geoldp.project import Project


@click.command("regions")
@click.argument("region_set", metavar="SET")
@click.option("--alphabet", "alphabet_id", required=True, metavar="ID", help="The map alphabet to divide.")
@click.option(
    "--boundary",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file with one or more features for each region.",
)
@layer_option
@click.option(
    "--name-property",
    required=True,
    multiple=True,
    metavar="NAME",
    help="The property that names a feature. May be repeated.",
)
def command(
    region_set: str,
    alphabet_id: str,
    boundary: Path,
    boundary_layer: str | None,
    name_property: tuple[str, ...],
) -> None:
    """Group a map's cells into named regions.

    Each hexagon or district goes to the one region that holds most of it. The rows go to the regions seed,
    and the next build fills ldp__region_estimates.
    """
    from geoldp.geo.boundary import read_boundary
    from geoldp.geo.regions import assign_cells
    from geoldp.project.seeds.regions import check_region_set
    from geoldp.project.seeds.store import add_regions, read_alphabet
    from geoldp.text import counted, table

    project = Project.current()
    check_region_set(region_set)
    alphabet = read_alphabet(project, alphabet_id)
    areas = read_boundary(boundary, name_property, boundary_layer)
    warn(areas.notes)
    found = assign_cells(alphabet, areas.by_name)
    regions = [region for region in found if region.cells]
    cells = {region.name: region.cells for region in regions}
    shares = {region.name: (region.outside, region.missed) for region in regions}
    with writing_seed(project, "ldp_regions") as seed:
        add_regions(project, region_set, alphabet_id, cells, shares)

    click.echo(
        f"Region set {region_set}: {counted(len(regions), 'region')} over "
        f"{sum(len(region.cells) for region in regions):,} of the {alphabet.size - 1:,} map cells of "
        f"{alphabet_id}, in {seed}.\n"
    )
    rows = [(r.name, f"{len(r.cells):,}", f"{r.outside:.1%}", f"{r.missed:.1%}") for r in regions]
    click.echo("\n".join(table(("region", "cells", "outside", "missed"), rows)))
    click.echo(
        "\noutside: the area of its cells that lies outside the region; check-ins there count towards it."
        "\nmissed:  the area of the region that its cells do not cover; check-ins there do not."
    )
    if alphabet.kind == "h3":
        click.echo(
            "The intervals allow for neither. `geoldp alphabet --name-property` makes exact districts."
        )
    if left_out := [region.name for region in found if not region.cells]:
        click.echo(
            f"Warning: no cell went to {', '.join(left_out)}. A region is left out when it lies beyond the "
            "alphabet, or others hold more of each cell that it touches; a finer alphabet may help.",
            err=True,
        )
