"""The packed package, installed in a folder of its own."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.collector import serving
from support.manual import blocks
from support.node import CLIENT, run
from support.vectors import protocol_files

APP = """
import { BudgetExhausted, Device, Protocol, memoryStorage, type Report } from "geoldp";
import * as core from "geoldp/core";
import * as h3 from "geoldp/h3";
import * as hpke from "geoldp/hpke-js";
declare const console: { log(text: string): void };

const [map, shuffled] = FILES;
const protocol: Protocol = await Protocol.parse(map);
const index: number = protocol.encode(48.8566, 2.3522);
const device = await Device.open(protocol, memoryStorage());
const report: Report | null = await device.report(48.8566, 2.3522, "2026-03-02", "key");
const other = await core.Device.open(await core.Protocol.parse(shuffled, { h3, hpke }), memoryStorage());
const sealed = (await other.report(0.5, 0.5, "2026-03-02"))?.sealed;
// @ts-expect-error: a day is needed
await device.report(0, 0).catch(() => {});
const columns = Object.keys(protocol.randomize(index));
console.log(JSON.stringify([index, columns, report?.report_date, sealed?.length]));
export const isOneClass = BudgetExhausted === core.BudgetExhausted;
"""
BIN = CLIENT / "node_modules" / ".bin"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    run("npm", "pack", "--pack-destination", folder)
    (folder / "package.json").write_text('{"type": "module"}')
    run(
        "npm",
        "install",
        "--prefer-offline",
        "--no-audit",
        "--no-fund",
        *folder.glob("geoldp-*.tgz"),
        cwd=folder,
    )
    return folder


def test_it_installs_type_checks_and_runs(app):
    files = [json.dumps(protocol_files()[id]) for id in ("grr", "shuffled_week")]
    (app / "app.ts").write_text(APP.replace("FILES", json.dumps(files)))
    # React Native has no DOM types, so ours must need none.
    run(BIN / "tsc", "app.ts", "--strict", "--module", "nodenext", "--lib", "es2022", cwd=app)
    assert json.loads(run("node", "app.js", cwd=app)) == [1, ["value"], "2026-03-02", 104]


@pytest.mark.parametrize(
    ("entry", "options", "needed", "libraries"),
    [
        ("geoldp/core", [], None, set()),
        ("geoldp", ["--splitting"], None, set()),
        ("geoldp", ["--splitting"], "h3", {"h3-js"}),
        ("geoldp", ["--splitting"], "hpke", {"hpke"}),
    ],
)
def test_an_app_loads_only_the_libraries_that_it_needs(app, entry, options, needed, libraries):
    (app / "main.js").write_text(f'export * from "{entry}";')
    options = [*options, "--bundle", "--format=esm", "--outdir=out", "--metafile=meta.json"]
    run(BIN / "esbuild", "main.js", *options, cwd=app)
    outputs = json.loads((app / "meta.json").read_text())["outputs"]
    entries = ("main.js", f"node_modules/geoldp/dist/{needed}.js")
    loaded = [path for path, output in outputs.items() if output.get("entryPoint") in entries]
    for path in loaded:
        loaded += [each["path"] for each in outputs[path]["imports"] if each["kind"] == "import-statement"]
    sources = " ".join(source for path in loaded for source in outputs[path]["inputs"])
    packages = set(re.findall(r"node_modules/((?:@[\w-]+/)?[\w-]+)", sources))
    assert packages == {"geoldp", "@noble/hashes", *libraries}


def test_the_web_guide_checks_in_and_uploads(app):
    (app / "city_v1.json").write_text(json.dumps(protocol_files()["grr"]))
    (app / "guide.ts").write_text(blocks("docs/how-to/web-app.md", "ts")[0])
    options = ["--strict", "--noEmit", "--module", "preserve", "--target", "es2022", "--resolveJsonModule"]
    run(BIN / "tsc", "guide.ts", *options, cwd=app)
    script = run(BIN / "esbuild", "guide.ts", "--bundle", "--format=esm", cwd=app)
    (app / "guide.js").write_text(script + "document.title = 'checked in';", encoding="utf-8")
    with serving(app / "inbox") as collector, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        # The page is served on the collector's own origin, as the guide's address assumes.
        page.route("**/guide.js", lambda route: route.fulfill(path=app / "guide.js"))
        html = '<script type="module" src="guide.js"></script>'
        page.route("**/guide", lambda route: route.fulfill(body=html, content_type="text/html"))
        page.goto(f"http://127.0.0.1:{collector.port}/guide")
        expect(page).to_have_title("checked in", timeout=60_000)
        with page.expect_response("**/reports"):
            page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide'))")
        assert collector.metrics()["geoldp_reports_stored_total"] == 1
