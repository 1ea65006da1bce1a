"""Runs an application on uvicorn with no log of requests, and with the limits that uvicorn lacks."""

import asyncio
import gc
import logging
import resource
import signal
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from geoldp.device.errors import InvalidInput

MAX_CONNECTIONS = 900  # within the usual limit of 1,024 open files
MAX_HEAD_BYTES = 65_536
MAX_PIPELINED = 64
IDLE_SECONDS = 10.0
DRAIN_SECONDS = 15


class _Connection(HttpToolsProtocol):
    """An application hears of a request only once its headers are whole, so it cannot limit these."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._n_head_bytes = 0
        self._timer = self.loop.call_later(IDLE_SECONDS, self._check_progress, None)
        if len(self.connections) >= MAX_CONNECTIONS:
            # Turning the newcomer away instead would let idle connections shut every device out.
            others = (other for other in self.connections if isinstance(other, _Connection))
            spare = next((other for other in others if other._awaits_client()), None)
            if spare is not None:
                self.connections.discard(spare)
                spare.transport.abort()
        super().connection_made(transport)
        if len(self.connections) > MAX_CONNECTIONS:
            transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._n_head_bytes += len(data)
        super().data_received(data)
        if self._n_head_bytes > MAX_HEAD_BYTES or len(self.pipeline) > MAX_PIPELINED:
            self.pipeline.clear()
            self.transport.abort()

    def on_headers_complete(self) -> None:
        self._n_head_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._n_head_bytes = 0
        super().on_body(body)

    def _awaits_client(self) -> bool:
        return self.cycle is None or self.cycle.response_complete or self.cycle.more_body

    def _check_progress(self, answered_before: object) -> None:
        """Drops a client that sends no whole headers, or reads no answers, from one check to the next."""
        is_idle = self.cycle is None or self.cycle.response_complete or self.flow.write_paused
        if is_idle and self.cycle is answered_before:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(IDLE_SECONDS, self._check_progress, is_idle and self.cycle)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InvalidInput(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --host or --port."
        ) from None


def server_for(app: ASGIApp) -> uvicorn.Server:
    """Its `run([listener])` returns after SIGTERM or SIGINT, once the requests under way are answered."""
    # Libraries log addresses and quote requests. So only the collector's own fixed messages get a handler.
    logging.getLogger().handlers = [logging.NullHandler()]
    logging.getLogger("geoldp.collector").addHandler(logging.StreamHandler())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold the open requests.
    gc.freeze()
    gc.set_threshold(20_000)
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn raises its signal again when it has stopped, which by default would end the process unflushed.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(server, "should_exit", True))
    return server
