"""`python -m benchmarks.accuracy CHECKINS...`"""

from pathlib import Path

import click
import pandas as pd

from benchmarks.accuracy import checks, history, report
from benchmarks.accuracy.cities import RINGS_BY_RESOLUTION, SPIKE, UNIFORM, City, extremes
from benchmarks.accuracy.libraries import library_shares
from benchmarks.accuracy.methods import method_shares
from benchmarks.accuracy.series import Visits
from benchmarks.accuracy.trials import draw_trials
from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import GeoldpError
from geoldp.geo.boundary import read_boundary
from geoldp.geo.districts import district_alphabet

_CHECKOUT = Path(__file__).parents[2]
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PARTS = ("libraries", "history", "rounds", "time")
_SEEDS, _HISTORY_SEEDS = 8, 4
_HISTORY_RESOLUTION = 8

Tables = dict[str, pd.DataFrame]


@click.command()
@click.argument("checkins", nargs=-1, required=True, type=_FILE)
@click.option(
    "--seeds",
    type=click.IntRange(min=1),
    help=f"Trials a setting.  [default: {_SEEDS}; {_HISTORY_SEEDS} for `history`]",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default=_CHECKOUT / "target" / "accuracy",
    help="Gets accuracy.md, a plot and CSV files.  [default: target/accuracy]",
)
@click.option(
    "--peers",
    type=click.Path(path_type=Path),
    default=_CHECKOUT / ".peers" / "bin" / "python",
    help="A Python that has benchmarks/peers.txt installed.  [default: .peers/bin/python]",
)
@click.option(
    "--only", "parts", type=click.Choice(_PARTS), multiple=True, help="Run just this part. Repeatable."
)
@click.option(
    "--districts", type=_FILE, help="GeoJSON of the first city's districts, for the part `history`."
)
@click.option("--name-property", default="name", show_default=True, help="What names those districts.")
def main(
    checkins: tuple[Path, ...],
    seeds: int | None,
    output: Path,
    peers: Path,
    parts: tuple[str, ...],
    districts: Path | None,
    name_property: str,
) -> None:
    """Measure geoldp's maps on files of check-ins with `lat`, `lon` and a time."""
    parts = parts or _PARTS
    if "libraries" in parts and not peers.is_file():
        raise click.UsageError(f"There is no {peers}. Run `make .peers/bin/python`.")
    if len({path.stem for path in checkins} - {UNIFORM, SPIKE}) < len(checkins):
        raise click.UsageError("Each file names its rows in the tables, so the files need different names.")
    tables: Tables = {}
    try:
        cities = [City.read(path) for path in checkins]
        shapes = read_boundary(districts, name_property).by_name if districts else None
        output.mkdir(parents=True, exist_ok=True)
        if "libraries" in parts:
            tables |= _against_libraries(cities, seeds or _SEEDS, output, peers)
        if "history" in parts:
            alphabet = district_alphabet("districts", shapes)[0] if shapes else None
            tables |= _with_history(cities, alphabet, seeds or _HISTORY_SEEDS, output)
        for city in cities if "rounds" in parts else []:
            heading = f"Two rounds against one: total variation on {city.name}"
            tables[heading] = checks.two_rounds(city, seeds or _SEEDS)
        if "time" in parts:
            tables["CPU seconds to smooth a period"] = checks.cpu_times(cities[0])
        text = report.markdown(tables)
        (output / "accuracy.md").write_text(text, encoding="utf-8")
    except (GeoldpError, OSError) as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"{text}\nWrote these tables and their details in {output}.")


def _against_libraries(cities: list[City], seeds: int, output: Path, peers: Path) -> Tables:
    maps = {city.name: city.maps() for city in cities}
    maps |= {name: list(extremes(name, maps[cities[0].name])) for name in (UNIFORM, SPIKE)}
    by_map = []
    for name, true_maps in maps.items():
        trials = draw_trials(true_maps, seeds)
        click.echo(f"{name}: {len(trials)} trials", err=True)
        shares = method_shares(trials) | library_shares(trials, peers, output / "cache")
        by_map.append(report.mean_errors(name, trials, shares))
    errors = pd.concat(by_map, ignore_index=True)
    errors.to_csv(output / "accuracy.csv", index=False)
    report.plot(errors, output / "accuracy.png")
    return report.summarize(errors)


def _with_history(cities: list[City], districts: Alphabet | None, seeds: int, output: Path) -> Tables:
    by_run, events = [], []
    for city in cities:
        visits = Visits.of(city, city.disc(_HISTORY_RESOLUTION, RINGS_BY_RESOLUTION[_HISTORY_RESOLUTION]))
        by_district = Visits.of(city, districts) if districts and city is cities[0] else None
        for series, design in history.runs(visits, by_district):
            click.echo(f"{city.name}: {series.name}, {design}", err=True)
            by_run.append(history.period_errors(city.name, series, design, seeds))
        series = [*visits.real_periods(), visits.unchanging()][0]
        events += [history.events(city.name, series, design, seeds) for design in history.LOCAL]
    errors = pd.concat(by_run, ignore_index=True)
    errors.to_csv(output / "history.csv", index=False)
    return {
        "Error with history and other slices, over that of each map alone": history.summarize(errors),
        "How much of a rise shows": pd.concat(events),
    }


if __name__ == "__main__":
    main()
