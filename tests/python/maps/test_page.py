"""The page in a real browser, with the network off."""

import json
import os
import shutil

import h3
import numpy as np
import pytest
from matplotlib.colors import to_hex
from playwright.sync_api import sync_playwright

from geoldp.device.alphabet import Alphabet
from geoldp.maps import style
from geoldp.maps.write import write_map
from support.published import publish

CENTRE = h3.latlng_to_cell(40.758, -73.9855, 8)
CITY = Alphabet.from_h3("place", h3.grid_disk(CENTRE, 1))
MARKUP = ["</script><img src=x id=made>", 'it\'s "quoted" & <!--', "{{ 7 * 7 }} {% raw %}", "مقهى 東京"]


@pytest.fixture(scope="module")
def browser():
    executable = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if executable is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser, tmp_path):
    page = browser.new_page(offline=True)
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url)
    )

    def open_page(published, **options):
        write_map(published, "city", tmp_path / "m.html", **options)
        page.goto((tmp_path / "m.html").as_uri())
        return settled(page)

    yield open_page
    page.close()
    assert not trouble


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def tooltip_at_centre(page):
    page.mouse.move(0, 0)
    page.hover("canvas")
    return page.inner_text("#tooltip")


def colour_at_centre(page):
    pixel = page.evaluate("[...pen.getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data]")
    return to_hex(np.array(pixel) / 255)


def test_periods_layers_warnings_and_tooltips(visit, tmp_path):
    counts = [[10, 400, 100, 50, 10, 0, 45, 385], [1200, 400, 100, 50, 10, -5, 45, 200]]
    published = publish(tmp_path, [CITY], counts, smoothed=np.abs(counts), health=[("warn", MARKUP[0])])
    page = visit(published)
    assert page.inner_text("#summary") == "2,000 randomized reports. Counts are check-ins."
    assert tooltip_at_centre(page) == f"1,200 (60.0% of all)\n95% interval: 1,180 to 1,220\nCell {CENTRE}"
    assert colour_at_centre(page) == style.RAMP[-1]
    assert page.inner_text("#other") == "10.0% of all (95% interval: 9.0% to 11.0%)"
    assert page.inner_text("#health") == ""
    assert "up to 10% of the coloured cells are empty" in page.inner_text("#layer-note")

    page.select_option("#period", label="2 Mar to 8 Mar 2026")
    assert settled(page).inner_text("#health") == f"Warning: {MARKUP[0]}"
    assert colour_at_centre(page) == style.UNKNOWN
    assert tooltip_at_centre(page).startswith("Unknown\nSuppressed. It is under the protocol's floor.")
    assert "3 of 7 cells" in page.inner_text("#unknown")

    page.click("#smoothed")
    assert page.inner_text("#layer-name") == "Smoothed map"
    assert tooltip_at_centre(page).startswith("10 (1.0% of all)\nSmoothed, with no interval.")
    assert colour_at_centre(page) != style.UNKNOWN


@pytest.mark.parametrize("alphabet", [CITY, Alphabet.from_labels("venue", list("abcdefgh"))])
def test_the_page_is_drawn_by_the_time_it_has_loaded(browser, tmp_path, alphabet):
    """A screenshot or a print from the command line waits for no more than the load event."""
    published = publish(tmp_path, [alphabet], [np.full(8, 100), np.full(8, 200)])
    write_map(published, "city", tmp_path / "m.html")
    page = browser.new_page(offline=True)
    page.add_init_script(
        "delete window.DecompressionStream;"
        "onload = () => (window.summaryAtLoad = document.getElementById('summary').textContent)"
    )
    page.goto((tmp_path / "m.html").as_uri())
    assert page.evaluate("summaryAtLoad").startswith("1,600 randomized reports.")
    page.close()


def test_a_missing_interval_gives_its_reason_and_no_smoothed_table_no_switch(visit, tmp_path):
    page = visit(publish(tmp_path, [CITY], np.full(8, 100), note="Repeats are unbounded."))
    assert "95% interval: none\nRepeats are unbounded." in tooltip_at_centre(page)
    assert not page.is_visible("#layers")


def test_pan_zoom_and_the_scale_bar(visit, tmp_path):
    boundary = tmp_path / "b.geojson"
    boundary.write_text(json.dumps(h3.cells_to_geo([h3.cell_to_parent(CENTRE, 6)])))
    page = visit(publish(tmp_path, [CITY], np.full(8, 100)), boundary=boundary)
    assert page.evaluate("scene.boundary.length") == 1

    stage = page.locator("canvas").bounding_box()
    lats = [lat for cell in CITY.cells[:-1] for lat, _ in h3.cell_to_boundary(cell)]
    pixels_per_km = 0.92 * stage["height"] / (np.ptp(lats) * 111.195)
    assert page.inner_text("#scale") == "500 m"
    assert page.locator("#scale").bounding_box()["width"] == pytest.approx(pixels_per_km / 2, rel=0.02)
    page.click("#zoom-in")
    page.wait_for_selector("#scale:text-is('200 m')")

    page.hover("canvas")
    page.mouse.down()
    page.mouse.move(stage["width"] / 2 + 350, stage["y"] + stage["height"] / 2)
    page.mouse.up()
    assert CENTRE not in tooltip_at_centre(page)
    page.click("#zoom-fit")
    assert CENTRE in tooltip_at_centre(page)


def test_mixed_resolutions_are_coloured_by_density(visit, tmp_path):
    children = h3.cell_to_children(CENTRE, 9)
    alphabet = Alphabet.from_h3("place", [*children, *h3.grid_ring(CENTRE, 1)])
    page = visit(publish(tmp_path, [alphabet], [100] * 7 + [300] * 6 + [0]))
    assert "per km²" in page.inner_text("#legend-unit")
    assert colour_at_centre(page) == style.RAMP[-1]


def test_a_product_with_a_map_has_a_selector_whose_labels_stay_text(visit, tmp_path):
    joint = np.repeat([100, 200, 300, 400], CITY.size)
    page = visit(publish(tmp_path, [Alphabet.from_labels("time", MARKUP), CITY], joint), title=MARKUP[0])
    assert page.title() == page.inner_text("h1") == MARKUP[0]
    assert page.locator("#view option").all_text_contents() == [f"time: {text}" for text in ["all", *MARKUP]]
    assert tooltip_at_centre(page).startswith("1,000 ")
    page.select_option("#view", index=3)
    assert tooltip_at_centre(settled(page)).startswith("300 ")
    assert page.locator("#made").count() == 0


def test_grouped_bars_with_error_bars(visit, tmp_path):
    parts = [Alphabet.from_edges("age", [18]), Alphabet.from_labels("venue", MARKUP)]
    page = visit(publish(tmp_path, parts, [400, 200, 10, 100, 50, 50, 50, 50]))
    assert page.locator("#bars h2").all_text_contents() == ["(-inf, 18)", "[18, inf)"]
    assert page.locator(".label").all_text_contents() == MARKUP * 2
    assert "unknown" in page.inner_text(".suppressed")
    bar, interval = (page.locator(name).first.bounding_box() for name in (".bar", ".interval"))
    assert (interval["x"] - bar["x"]) / bar["width"] == pytest.approx(380 / 400, abs=0.005)
    assert interval["width"] / bar["width"] == pytest.approx(40 / 400, abs=0.005)

    page.select_option("#view", label="age alone")
    assert settled(page).locator(".row b").all_text_contents() == ["710", "200"]
