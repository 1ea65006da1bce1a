"""The example in Chromium, envelopes from Node and the vectors, through `load` and one `build`."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from datetime import timedelta

import h3
import pytest
from playwright.sync_api import expect, sync_playwright

from geoldp import Alphabet, Protocol
from geoldp.loading.load import load_files
from support.node import CLIENT, TOOLS, run
from support.vectors import cases, named, protocol_files
from support.warehouse import MONDAY, Warehouse

CITY = Alphabet.from_h3("city", h3.grid_disk(h3.latlng_to_cell(40.7536, -73.9832, 8), 2))
PROTOCOL = Protocol.create("city_v1", [CITY], mechanism="grr", epsilon=2, budget=24, budget_days=30)
PAYLOADS = {str(MONDAY + timedelta(day)): case for day, case in enumerate(cases("v1/payloads"))}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("warehouse"), smoothing=False)
    # The build checks each fingerprint in SQL, and so runs those vectors too.
    warehouse.add(PROTOCOL, *map(named, protocol_files()))
    return warehouse


@pytest.fixture(scope="module")
def site(warehouse):
    arguments = [warehouse.project.protocol_file(PROTOCOL.id), warehouse.project.root / "inbox", "0"]
    command = ["node", CLIENT / "build" / "example" / "receiver.js", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as receiver:
        try:
            yield re.search(r"http://\S+", receiver.stdout.readline())[0]
        finally:
            receiver.terminate()


def opened(browser, site):
    page = browser.new_page()
    page.goto(site)
    expect(page.get_by_role("button")).to_be_enabled()
    return page


def settles(page, spent, waiting):
    expect(page.get_by_role("status")).to_have_text(f"Epsilon spent: {spent}. Waiting: {waiting}.")


def check_in(page, times=1):
    page.evaluate("n => { while (n--) document.forms[0].requestSubmit() }", times)


@pytest.fixture(scope="module")
def uploads(site, tmp_path_factory):
    """Lives through a bad day, and gives every upload that the browser tried."""
    profile, tried = tmp_path_factory.mktemp("profile"), []

    def start(playwright):
        browser = playwright.chromium.launch_persistent_context(
            profile, executable_path=shutil.which("chromium")
        )
        browser.add_cookies([{"name": "session", "value": "secret", "url": site}])
        browser.on("request", lambda request: request.method == "POST" and tried.append(request.post_data))
        return browser, opened(browser, site)

    with sync_playwright() as playwright:
        browser, page = start(playwright)
        with page.expect_request("**/reports") as first:
            page.get_by_role("button").click()
        assert not {"cookie", "referer"} & set(first.value.all_headers())
        settles(page, 2, 0)

        # An offline spell.
        browser.set_offline(True)
        with page.expect_event("requestfailed"):
            check_in(page, 2)
        settles(page, 6, 2)
        browser.set_offline(False)
        settles(page, 6, 0)

        # The receiver stores a report but its answer is lost, and then the page is reloaded.
        browser.route("**/reports", lambda route: (route.fetch(), route.abort()))
        with page.expect_event("requestfailed"):
            check_in(page)
        page.reload()
        settles(page, 8, 1)

        # The browser is closed with that report still waiting.
        browser.unroute_all(behavior="ignoreErrors")
        browser.route("**/reports", lambda route: route.abort())
        browser.close()
        browser, page = start(playwright)
        settles(page, 8, 0)

        # Two tabs race for the eight reports that the budget has left.
        tabs = [page, opened(browser, site)]
        moment = page.evaluate("Date.now() + 1000")
        for tab in tabs:
            submit = "() => { for (let n = 0; n < 20; n++) document.forms[0].requestSubmit() }"
            tab.evaluate(f"() => {{ setTimeout({submit}, {moment} - Date.now()) }}")
        for tab in tabs:
            settles(tab, 24, 0)
            check_in(tab)
            expect(tab.locator("#result")).to_contain_text("BudgetExhausted")
        browser.close()
    return tried


@pytest.fixture(scope="module")
def batch(warehouse, tmp_path_factory):
    """At epsilon 20 these six devices all tell the truth, but for once in 10^8 runs."""
    root, key = warehouse.project.root, tmp_path_factory.mktemp("keys") / "key"

    def geoldp(line):
        run(sys.executable, "-m", "geoldp", *line.split(), cwd=root)

    geoldp(f"keygen {key}")
    geoldp("alphabet ways --labels walk,bike,bus")
    geoldp(f"protocol crowd --alphabet ways --epsilon 20 --crowd 6 --per week --public-key {key}.pub")
    answers = ["walk", "bus", "bus", "bike", "bus", "walk"]
    lines = run(
        "node", TOOLS / "reports.js", root / "protocols" / "crowd.json", MONDAY + timedelta(3), *answers
    )
    rows = [json.dumps(json.loads(line) | {"sender": f"s{i}"}) for i, line in enumerate(lines.splitlines())]
    (root / "envelopes.jsonl").write_text("\n".join([*rows, rows[0]]))
    geoldp("shuffle envelopes.jsonl --protocol-file protocols/crowd.json --output batches")
    geoldp(f"load batches --private-key {key}")


@pytest.fixture(scope="module")
def built(warehouse, uploads, batch):
    inbox = warehouse.project.root / "inbox"
    vectors = warehouse.project.root / "vectors.jsonl"
    with vectors.open("w") as file:
        for day, case in PAYLOADS.items():
            fingerprint = protocol_files()[case["protocol_id"]]["fingerprint"]
            print(json.dumps(case | {"report_date": day, "fingerprint": fingerprint}), file=file)
    list(load_files(warehouse.project, [*inbox.iterdir(), vectors], again=True))
    warehouse.build()
    return warehouse


def test_each_report_is_counted_once(built, uploads):
    sent = {line for body in uploads for line in body.splitlines()}
    stored = [path.read_text().strip() for path in (built.project.root / "inbox").iterdir()]
    assert len(sent) == len({json.loads(line)["report_id"] for line in sent}) == 12
    assert set(stored) == sent and len(stored) > 12

    support = built.query(
        "select cell_index, sum(support_count) as n from ldp__cell_estimates "
        "where protocol_id = 'city_v1' group by all having n > 0"
    )
    assert dict(support.to_numpy()) == Counter(json.loads(line)["value"] for line in sent)
    rejected = built.query(
        "select reason, sum(n_reports) from ldp__rejections where protocol_id = 'city_v1' group by all"
    )
    assert dict(rejected.to_numpy()) == {"resent_id": len(stored) - 12}


def test_envelopes_pass_the_shuffler_and_open(built):
    support = built.query("select cell, support_count from ldp__cell_estimates where protocol_id = 'crowd'")
    assert dict(support.to_numpy()) == {"walk": 2, "bike": 1, "bus": 3}


def test_the_warehouse_counts_exactly_the_valid_payload_vectors(built):
    def days(table):
        found = built.query(f"select protocol_id, report_date::text as day from {table}")
        return set(found.day[found.protocol_id.isin(protocol_files())])

    assert days("ldp__daily_tallies") == {day for day, case in PAYLOADS.items() if case["valid"]}
    assert days("ldp__rejections") == {day for day, case in PAYLOADS.items() if not case["valid"]}
