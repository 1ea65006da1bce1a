"""`python -m benchmarks.accuracy CHECKINS...`"""

from pathlib import Path

import click
import pandas as pd

from benchmarks.accuracy import checks, report
from benchmarks.accuracy.cities import SPIKE, UNIFORM, City, extremes
from benchmarks.accuracy.libraries import library_shares
from benchmarks.accuracy.models import our_shares
from benchmarks.accuracy.trials import draw_trials
from geoldp.device.errors import GeoldpError

_CHECKOUT = Path(__file__).parents[2]


@click.command()
@click.argument(
    "checkins", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--seeds", type=click.IntRange(min=1), default=8, show_default=True, help="Trials a setting.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default=_CHECKOUT / "target" / "accuracy",
    help="Gets accuracy.md, accuracy.csv and accuracy.png.  [default: target/accuracy]",
)
@click.option(
    "--peers",
    type=click.Path(path_type=Path),
    default=_CHECKOUT / ".peers" / "bin" / "python",
    help="A Python that has benchmarks/peers.txt installed.  [default: .peers/bin/python]",
)
def main(checkins: tuple[Path, ...], seeds: int, output: Path, peers: Path) -> None:
    """Compare geoldp's maps with the public libraries' on files of check-ins with `lat` and `lon`."""
    if not peers.is_file():
        raise click.UsageError(f"There is no {peers}. Run `make .peers/bin/python`.")
    if len({path.stem for path in checkins} - {UNIFORM, SPIKE}) < len(checkins):
        raise click.UsageError("Each file names its rows in the tables, so the files need different names.")
    try:
        _run([City.read(path) for path in checkins], seeds, output, peers)
    except (GeoldpError, OSError) as error:
        raise click.ClickException(str(error)) from error


def _run(cities: list[City], seeds: int, output: Path, peers: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    maps = {city.name: city.maps() for city in cities}
    maps |= {name: list(extremes(name, maps[cities[0].name])) for name in (UNIFORM, SPIKE)}
    by_map = []
    for name, true_maps in maps.items():
        trials = draw_trials(true_maps, seeds)
        click.echo(f"{name}: {len(trials)} trials", err=True)
        shares = our_shares(trials) | library_shares(trials, peers, output / "cache")
        by_map.append(report.mean_errors(name, trials, shares))
    errors = pd.concat(by_map, ignore_index=True)

    tables = report.summarize(errors)
    for city in cities:
        tables[f"Two rounds against one: total variation on {city.name}"] = checks.two_rounds(city, seeds)
    tables["Time to smooth"] = checks.cpu_times(cities[0])
    text = report.markdown(tables)
    errors.to_csv(output / "accuracy.csv", index=False)
    (output / "accuracy.md").write_text(text, encoding="utf-8")
    report.plot(errors, output / "accuracy.png")
    click.echo(f"{text}\nWrote accuracy.md, accuracy.csv and accuracy.png in {output}.")


if __name__ == "__main__":
    main()
