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
    and the next build fills ldp__region_estimates, with intervals for the count inside each boundary.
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
        add_regions(project, region_set, alphabet_id, cells, shares, {r.name: r.fits for r in regions})

    click.echo(
        f"Region set {region_set}: {counted(len(regions), 'region')} over "
        f"{sum(len(region.cells) for region in regions):,} of the {alphabet.size - 1:,} map cells of "
        f"{alphabet_id}, in {seed}.\n"
    )
    rows = []
    for region in regions:
        n_inside = sum(fit == "inside" for fit in region.fits.values())
        counts = (f"{count:,}" for count in (len(region.cells), n_inside, len(region.fits)))
        rows.append((region.name, *counts, f"{region.outside:.1%}", f"{region.missed:.1%}"))
    click.echo("\n".join(table(("region", "cells", "inside", "touching", "outside", "missed"), rows)))
    click.echo(
        "\nA region's estimate is the sum of its cells. Its interval runs from the cells wholly inside it to"
        "\nthose touching it. `geoldp alphabet --name-property` makes districts, which need no such margin."
        "\noutside: the area of its cells that lies outside the region."
        "\nmissed:  the area of the region that its cells do not cover."
    )
    if beyond := [region.name for region in regions if "other" in region.fits]:
        click.echo(
            f"Warning: the alphabet does not cover all of {', '.join(beyond)}. The high end of each one's "
            "interval includes everything in `other`.",
            err=True,
        )
    if left_out := [region.name for region in found if not region.cells]:
        click.echo(
            f"Warning: no cell went to {', '.join(left_out)}. A region is left out when it lies beyond the "
            "alphabet, or others hold more of each cell that it touches; a finer alphabet may help.",
            err=True,
        )
