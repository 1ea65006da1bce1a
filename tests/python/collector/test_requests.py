"""What `geoldp serve` accepts and refuses, and how an operator sets it up."""

import gzip
import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

import pytest
import uvicorn
from click.testing import CliRunner
from starlette.applications import Starlette
from starlette.routing import Mount

from geoldp import Outbox
from geoldp.cli.main import main
from geoldp.collector import Collector, Settings, rate_limit
from support.collector import SEALED, body, eventually, ids, in_inbox, report, serving

ORIGIN, MIB = "https://app.example", 2**20
# So that no two addresses of a test share a counter by chance.
FIXED_SALT = "import secrets, geoldp.collector; secrets.token_hex = str"
SHORT_LIMITS = """
import geoldp.collector.server as server, geoldp.collector.upload as upload
server.IDLE_SECONDS = upload.PAUSE_SECONDS = 0.5
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"GEOLDP_SERVE_ALLOW_ORIGIN": "https://b.example https://App.example:443/"}
    with serving(tmp_path_factory.mktemp("served") / "inbox", "--flush-seconds=0.05", **settings) as served:
        yield served


def head(length):
    return b"POST /reports HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % length


def rest_of(connection):
    """All that comes until the server hangs up."""
    found = b""
    with connection, suppress(ConnectionError):
        while part := connection.recv(65_536):
            found += part
    return found


@pytest.mark.parametrize(
    ("encode", "headers"),
    [
        (bytes, {"Content_Type": "application/x-ndjson"}),
        (bytes, {"Content_Type": "text/plain;charset=UTF-8"}),
        (gzip.compress, {"Content_Encoding": "gzip"}),
        (lambda content: gzip.compress(content[:50]) + gzip.compress(content[50:]), {}),
        (bytes.strip, {}),
        (lambda content: content.replace(b"\n", b"\r\n"), {}),
        (lambda content: iter([content[:50], content[50:]]), {}),
        (lambda content: content.ljust(MIB), {}),
    ],
)
def test_each_form_of_a_body_is_accepted(server, encode, headers):
    sent = [report(), report()]
    assert server.post(encode(body(*sent)), **headers).status == 204
    eventually(lambda: all(each in in_inbox(server.inbox) for each in sent))


def test_bad_lines_fail_no_request_and_are_counted(server):
    before = server.metrics()
    assert server.post(b"junk\n" + body(report(), SEALED)).status == 200
    assert server.post(b"junk").text == "Lines that were not reports: 1.\n"
    assert server.post(b"").status == 204
    assert server.post(body(SEALED)).status == 422
    changes = {
        name: n - before[name] for name, n in server.metrics().items() if not re.search("mix|spool", name)
    }
    assert {name: n for name, n in changes.items() if n} == {
        'geoldp_requests_total{status="200"}': 2,
        'geoldp_requests_total{status="204"}': 1,
        'geoldp_requests_total{status="422"}': 1,
        "geoldp_reports_stored_total": 1,
        'geoldp_lines_dropped_total{reason="unreadable"}': 2,
        'geoldp_lines_dropped_total{reason="wrong_mode"}': 2,
    }


def test_a_json_array_of_reports_is_refused_and_not_dropped_unseen(server):
    for indent in (None, 2):
        answer = server.post(json.dumps([report(), report()], indent=indent).encode())
        assert answer.status == 400 and "JSON Lines" in answer.text


def test_a_body_over_the_limit_is_refused_however_it_comes(server):
    stored, large = server.metrics()["geoldp_reports_stored_total"], body(report()).ljust(MIB + 1)
    for content in [large, large * 8, iter([large] * 8), gzip.compress(large * 20, 1)]:
        assert server.post(content).status == 413
    with server.open(head(10**12)) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")
    assert server.post(gzip.compress(body(report()))[:-5]).status == 400
    assert server.metrics()["geoldp_reports_stored_total"] == stored


def test_only_the_origins_given_may_upload_from_a_browser(server):
    asks = {"Access_Control_Request_Method": "POST", "Access_Control_Request_Headers": "authorization"}
    for origin, allowed, status in [(ORIGIN, ORIGIN, 204), ("https://app.example.org", None, 403)]:
        preflight = server.request("OPTIONS", "/reports", Origin=origin, **asks)
        answer = server.post(body(report()), Origin=origin, Sec_Fetch_Site="cross-site")
        assert [each.headers["Access-Control-Allow-Origin"] for each in (preflight, answer)] == [allowed] * 2
        assert answer.status == status and "Access-Control-Allow-Credentials" not in preflight.headers
    assert server.post(b"", Origin=ORIGIN).headers["Access-Control-Expose-Headers"] == "Retry-After"
    assert server.post(b"", Origin="https://own.example", Sec_Fetch_Site="same-origin").status == 204


def test_slow_senders_are_cut_off(serve):
    server = serve(prelude=SHORT_LIMITS)
    stalled, trickling = server.open(head(100_000) + b" " * 50_000), server.open(head(100_000))
    silent = [server.open(start) for start in [b"", b"POST /reports HT", head(0) + b"POST /re"]]
    trickling.settimeout(0.1)
    for _ in range(300):
        trickling.sendall(b" ")
        with suppress(TimeoutError):
            assert trickling.recv(1000).startswith(b"HTTP/1.1 408")
            break
    else:
        pytest.fail("A trickle was never refused.")
    assert rest_of(stalled).startswith(b"HTTP/1.1 408")
    assert [rest_of(connection)[:12] for connection in silent] == [b"", b"", b"HTTP/1.1 204"]
    assert server.post(body(report())).status == 204


def test_endless_headers_and_pipelines_are_cut_off_at_once(server):
    for start, more in [(b"POST /reports HTTP/1.1\r\nA: ", b"a"), (b"", b"GET /health HTTP/1.1\r\n\r\n")]:
        with server.open(start) as connection, pytest.raises(ConnectionError):
            for _ in range(500):
                connection.sendall(more * (65_536 // len(more)))


def test_a_flood_takes_bounded_memory_and_shuts_no_device_out(serve):
    limits = "server.MAX_CONNECTIONS = 8; upload.MAX_HELD_BYTES = 50_000; server.IDLE_SECONDS = 600"
    server = serve(prelude=f"{SHORT_LIMITS}\n{limits}; upload.PAUSE_SECONDS = 600")
    with server.open(head(MIB) + b" " * 40_000):
        eventually(lambda: server.post(b" " * 20_000).status == 503)
        assert server.post(b" " * 16_000).status == 204
    eventually(lambda: server.post(b" " * 20_000).status == 204)

    with ExitStack() as stack:
        idle = [stack.enter_context(server.open(b"")) for _ in range(30)]
        eventually(lambda: sum(map(is_open, idle)) <= 8)
        assert server.post(body(report())).status == 204


def is_open(connection):
    connection.setblocking(False)
    try:
        return bool(connection.recv(1))
    except OSError as error:
        return isinstance(error, BlockingIOError)


def test_rate_limits_follow_the_address_that_a_named_proxy_gives(serve):
    def statuses(server, *addresses, content=b""):
        return [server.post(content, X_Forwarded_For=address).status for address in addresses]

    proxied = serve("--rate-limit=2", "--trusted-proxy=127.0.0.0/8", prelude=FIXED_SALT, PYTHONHASHSEED="1")
    # What a client claims stands before what the proxy saw.
    assert statuses(proxied, *(f"198.51.100.{n}, 192.0.2.1" for n in range(3))) == [204, 204, 429]
    assert statuses(proxied, "2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:1::1") == [
        204,
        204,
        429,
        204,
    ]
    assert statuses(proxied, "192.0.2.2", "192.0.2.2", content=b" " * 20_000) == [204, 429]
    assert 1 <= int(proxied.post(b"", X_Forwarded_For="192.0.2.1").headers["Retry-After"]) <= 60
    direct = serve("--rate-limit=2")
    assert statuses(direct, "192.0.2.1", "192.0.2.2", "192.0.2.3") == [204, 204, 429]


def test_the_default_limit_spares_only_this_machine_and_ends_with_its_minute(monkeypatch):
    limit, now = rate_limit.RateLimit(None), time.monotonic()
    assert not any(limit.charge("127.0.0.1") for _ in range(1000))
    assert [bool(limit.charge("192.0.2.1")) for _ in range(601)] == [False] * 600 + [True]
    monkeypatch.setattr(time, "monotonic", lambda: now + 61)
    assert limit.charge("192.0.2.1") == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--shuffler", "needs --token-keys"),
        ("--token-keys keys", "for --shuffler only"),
        ("--shuffler --token-keys keys", "keys cannot be read"),
        ("--allow-origin app.example", "a scheme and a host"),
        ("--allow-origin https://app.example/page", "a scheme and a host"),
        ("--trusted-proxy nginx", "an IP address or a network"),
        ("--flush-seconds 0", "between 0.01 and"),
        ("--flush-seconds nan", "a finite number"),
        ("--rate-limit -1", "0 for no limit"),
        ("--spool inbox", "another folder than the inbox"),
        ("--port {port}", "Choose another --host or --port"),
    ],
)
def test_a_wrong_setting_stops_it_with_the_cause(server, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, f"serve --inbox inbox --port 0 {flags.format(port=server.port)}")
    assert result.exit_code == 1 and message in result.output


def test_it_imports_no_warehouse():
    code = "import sys, geoldp.cli.main, geoldp.cli.serve, geoldp.collector.server; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"dbt", "duckdb", "pandas", "pyarrow"} & set(imported.split())


def test_mounted_in_another_service_it_takes_a_python_outbox(tmp_path):
    collector = Collector(Settings(tmp_path / "inbox"))
    host = Starlette(routes=[Mount("/collect", collector)], lifespan=collector.lifespan)
    running = uvicorn.Server(uvicorn.Config(host, log_config=None, loop="asyncio"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/collect/reports"
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            outbox = Outbox(tmp_path / "outbox", url)
            for each in (sent := [report(), report()]):
                outbox.add(each)
            assert outbox.flush(early=True) == 2
        finally:
            running.should_exit = True
            thread.join()
    assert ids(in_inbox(tmp_path / "inbox")) == ids(sent)
