"""Times the page of a year of weeks at over 5,000 cells, from a real build, in headless Chromium."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import shapely
from playwright.sync_api import Browser, sync_playwright

from benchmarks.speed.commands import geoldp
from benchmarks.speed.rows import Row
from benchmarks.speed.server import Setup

LAT, LON = 48.0, 11.0
WEEKS, CHECK_INS_A_WEEK = 52, 50_000
LIMITS = {"opening": 2, "changing period": 0.2, "the same, smoothed and with a place chosen": 0.2}
# Ends once the page has its numbers and the browser has painted them.
DRAWN = """async () => {
    while (document.body.ariaBusy !== "false") await new Promise(requestAnimationFrame);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""


def page(setup: Setup) -> Iterator[Row]:
    """The scale applies to the weeks."""
    folder, n_weeks = setup.folder / "page", max(round(WEEKS * setup.scale), 3)
    folder.mkdir()
    _build(folder, n_weeks)
    seconds, file = geoldp(folder, "map --protocol city --output city.html").seconds, folder / "city.html"
    print(f"`geoldp map` wrote {file.stat().st_size / 1e6:.1f} MB in {seconds:.1f} s.", flush=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        visits = [_visit(browser, file) for _ in range(setup.repeats)]
    for (step, limit), times in zip(LIMITS.items(), zip(*visits, strict=True), strict=True):
        yield Row.at_most(f"A page of {n_weeks} weeks: {step}", median(times), limit, "s", 1)
    shutil.rmtree(folder)


def _build(folder: Path, n_weeks: int) -> None:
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


def _visit(browser: Browser, file: Path) -> tuple[float, float, float]:
    """The seconds for each of LIMITS, until its result is painted."""
    tab = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
    tab.goto("data:text/html,Started")

    def timed(action: Callable[[], object]) -> float:
        time.sleep(1)  # What the browser still does for the step before is no part of this one.
        start = time.perf_counter()
        action()
        tab.evaluate(DRAWN)
        return time.perf_counter() - start

    def step_back() -> None:
        tab.evaluate("document.querySelector('#earlier').click()")

    opening, stepping = timed(lambda: tab.goto(file.as_uri())), timed(step_back)
    tab.evaluate("document.querySelector('#in-short .link').click()")
    tab.select_option("#layer", "smoothed")
    tab.evaluate(DRAWN)
    stepping_smoothed = timed(step_back)
    tab.close()
    return opening, stepping, stepping_smoothed
