"""Times the page of a year of weeks at over 5,000 cells, from a real build, in headless Chromium."""

import json
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import click
import numpy as np
import pandas as pd
import shapely
from playwright.sync_api import Browser, Page, sync_playwright

LAT, LON = 48.0, 11.0
CHECK_INS_A_WEEK = 50_000
# Ends once the page has its numbers and the browser has painted them.
DRAWN = """async () => {
    while (document.body.ariaBusy !== "false") await new Promise(requestAnimationFrame);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""


def geoldp(folder: Path, arguments: str) -> None:
    program = Path(sysconfig.get_path("scripts")) / "geoldp"
    subprocess.run([program, *arguments.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def build(folder: Path, n_weeks: int) -> None:
    """An invented city of 5,167 cells in 36 districts, whose crowds gather at 40 places."""
    random = np.random.default_rng(1)
    n = n_weeks * CHECK_INS_A_WEEK
    points = random.normal(0, 0.04, (40, 2))[random.integers(40, size=n)] + random.normal(0, 0.003, (n, 2))
    times = pd.Timestamp("2025-01-06") + pd.to_timedelta(random.integers(7 * n_weeks, size=n), unit="D")
    squares = [
        shapely.box(LON + 0.07 * x, LAT + 0.05 * y, LON + 0.07 * (x + 1), LAT + 0.05 * (y + 1))
        for x, y in product(range(-3, 3), repeat=2)
    ]
    districts = [
        {"type": "Feature", "properties": {"name": f"Ward {at}"}, "geometry": square.__geo_interface__}
        for at, square in enumerate(squares, start=1)
    ]
    geoldp(folder, "init .")
    (folder / "wards.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": districts}))
    check_ins = pd.DataFrame({"lat": LAT + points[:, 0], "lon": LON + points[:, 1], "checked_in_at": times})
    check_ins.to_parquet(folder / "checkins.parquet")
    for arguments in (
        f"alphabet city --center {LAT},{LON} --rings 41 --resolution 9",
        "regions wards --alphabet city --boundary wards.geojson --name-property name",
        "protocol city --alphabet city --epsilon 3 --mechanism pgr",
        "simulate checkins.parquet --protocol city --output reports.parquet --seed 1",
        "load reports.parquet",
        "build --period week",
    ):
        geoldp(folder, arguments)


def timed(browser: Browser, page: Page, action: Callable[[], object]) -> tuple[float, float]:
    """Elapsed seconds until the result is painted, and the CPU seconds of all the browser's processes."""
    session = browser.new_browser_cdp_session()

    def cpu_times() -> dict[int, float]:
        return {
            each["id"]: each["cpuTime"] for each in session.send("SystemInfo.getProcessInfo")["processInfo"]
        }

    time.sleep(1)  # What the browser still does for the step before is no part of this one.
    before, start = cpu_times(), time.perf_counter()
    action()
    page.evaluate(DRAWN)
    elapsed = time.perf_counter() - start
    return elapsed, sum(seconds - before.get(process, 0) for process, seconds in cpu_times().items())


def visit(browser: Browser, file: Path) -> dict[str, tuple[float, float]]:
    page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
    page.goto("data:text/html,Started")

    def click_on(selector: str) -> Callable[[], object]:
        return lambda: page.evaluate("(selector) => document.querySelector(selector).click()", selector)

    actions = {
        "Open (target 2 s)": lambda: page.goto(file.as_uri()),
        "Change period (target 0.2 s)": click_on("#earlier"),
        "Choose a place, and read its year": click_on("#in-short .link"),
        "Switch to the smoothed layer": lambda: page.select_option("#layer", "smoothed"),
        "Change period there, when every cell changes (target 0.2 s)": click_on("#earlier"),
    }
    times = {name: timed(browser, page, action) for name, action in actions.items()}
    page.close()
    return times


@click.command()
@click.option("--project", type=click.Path(path_type=Path), help="Keep the build here, and use it again.")
@click.option("--repeats", default=5, help="Take the median of this many visits.")
@click.option("--weeks", default=52, type=click.IntRange(3), help="Fewer make a quick check.")
def main(project: Path | None, weeks: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = (project or Path(scratch)).absolute()
        if not (folder / "published.duckdb").exists():
            folder.mkdir(parents=True, exist_ok=True)
            build(folder, weeks)
        start = time.perf_counter()
        geoldp(folder, "map --protocol city --output city.html")
        file = folder / "city.html"
        print(
            f"`geoldp map` wrote {file.stat().st_size / 1e6:.1f} MB in {time.perf_counter() - start:.1f} s.\n"
        )
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        visits = [visit(browser, file) for _ in range(repeats)]
    print("| step | elapsed s | CPU s |\n| --- | --- | --- |")
    for name in visits[0]:
        elapsed, cpu = map(statistics.median, zip(*(each[name] for each in visits), strict=True))
        print(f"| {name} | {elapsed:.2f} | {cpu:.2f} |")


if __name__ == "__main__":
    main()
