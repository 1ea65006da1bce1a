"""One request to /reports: reading its body within limits of size, time and memory, and answering it."""

import asyncio
import gzip
import io
import time
import zlib
from contextlib import suppress

from starlette.types import Message, Receive, Scope, Send

MAX_BODY_BYTES = 2**20
MAX_HELD_BYTES = 32 * 2**20  # of all requests together
SMALL_BYTES = 16_384  # A device's usual upload, which a few large ones must not shut out.
# A body may pause for the first time, and take the second in all. In between it must keep up the rate.
PAUSE_SECONDS, BODY_SECONDS, LEAST_BYTES_A_SECOND = 10.0, 60, 1000
LINGER_SECONDS = 2
WATCH_SECONDS = 0.5


class Refusal(Exception):
    """The message is fixed text. It never quotes the request."""

    def __init__(self, status: int, message: str, **headers: object) -> None:
        super().__init__(message)
        self.status = status
        self.headers = [
            (name.replace("_", "-").encode(), str(text).encode()) for name, text in headers.items()
        ]


class Limits:
    """What all requests share: an allowance of memory, and one timer for their deadlines.

    A timer for each request, as `asyncio.timeout` sets, would cost more than cleaning its report.
    """

    def __init__(self) -> None:
        self.n_held = 0
        self._deadlines: dict[asyncio.Task[object], float] = {}
        self._watching: asyncio.AbstractEventLoop | None = None

    async def receive_by(self, deadline: float, receive: Receive) -> Message | None:
        task = asyncio.current_task()
        assert task is not None
        self._deadlines[task] = deadline
        if self._watching is not task.get_loop():
            self._watch()
        try:
            return await receive()
        except asyncio.CancelledError:
            if task in self._deadlines or task.uncancel():  # Someone else has cancelled it.
                raise
            return None
        finally:
            self._deadlines.pop(task, None)

    def _watch(self) -> None:
        now = time.monotonic()
        for task in [task for task, deadline in self._deadlines.items() if deadline <= now]:
            if task is not asyncio.current_task():
                del self._deadlines[task]
                task.cancel()
        self._watching = asyncio.get_running_loop() if self._deadlines else None
        if self._watching:
            self._watching.call_later(WATCH_SECONDS, self._watch)


class Upload:
    __slots__ = ("_is_read", "_limits", "_n_held", "_receive", "_send", "address", "headers")

    def __init__(self, scope: Scope, receive: Receive, send: Send, limits: Limits) -> None:
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.address: str = client[0] if (client := scope.get("client")) else ""
        self._receive, self._send, self._limits = receive, send, limits
        self._n_held, self._is_read = 0, False

    async def body(self) -> bytes:
        """The whole body, unzipped."""
        length, encoding = self.headers.get(b"content-length", b""), self.headers.get(b"content-encoding")
        if len(length) > 20 or (length.isdigit() and int(length) > MAX_BODY_BYTES):
            raise _too_large()
        if encoding and encoding.lower() not in (b"gzip", b"x-gzip", b"identity"):
            raise Refusal(415, "Send the body as it is, or with gzip.", accept_encoding="gzip")
        body, start = bytearray(), time.monotonic()
        deadline = start + PAUSE_SECONDS
        while True:
            message = await self._limits.receive_by(deadline, self._receive)
            if message is None:
                raise Refusal(408, "The body came too slowly.", connection="close")
            if message["type"] != "http.request":
                self._is_read = True
                raise Refusal(400, "The body was cut short.")
            self._is_read = not message.get("more_body")
            body += message.get("body", b"")
            if len(body) > MAX_BODY_BYTES:
                raise _too_large()
            self.hold(len(body))
            if self._is_read:
                break
            allowed = min(PAUSE_SECONDS + len(body) / LEAST_BYTES_A_SECOND, BODY_SECONDS)
            deadline = min(time.monotonic() + PAUSE_SECONDS, start + allowed)
        # Read as text, a zipped body that lacks its header would be acknowledged and lost.
        is_zipped = body.startswith(b"\x1f\x8b\x08") or (encoding and b"gzip" in encoding.lower())
        return _unzipped(body) if is_zipped else bytes(body)

    def hold(self, n_bytes: int) -> None:
        """Sets this request's share of the memory."""
        growth = n_bytes - self._n_held
        if n_bytes > SMALL_BYTES and self._limits.n_held + growth > MAX_HELD_BYTES:
            raise Refusal(503, "Too many uploads are under way.", retry_after=30)
        self._limits.n_held += growth
        self._n_held = n_bytes

    async def answer(
        self, status: int, text: str = "", headers: list[tuple[bytes, bytes]] | None = None
    ) -> None:
        content, headers = text.encode(), headers or []
        if content:
            headers += [(b"content-type", b"text/plain"), (b"content-length", b"%d" % len(content))]
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
        if self._is_read:
            await self._send({"type": "http.response.body", "body": content})
            return
        # The answer leaves at once. But closing on a client that is still sending would reset the
        # connection before it had read the answer, so the rest of its body is discarded for a moment.
        await self._send({"type": "http.response.body", "body": content, "more_body": True})
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                while (await self._receive()).get("more_body"):
                    pass
        await self._send({"type": "http.response.body"})


def _unzipped(body: bytearray) -> bytes:
    try:
        text = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise Refusal(400, "The body is not valid gzip.") from None
    if len(text) > MAX_BODY_BYTES:
        raise _too_large()
    return text


def _too_large() -> Refusal:
    return Refusal(413, f"A body may have {MAX_BODY_BYTES:,} bytes, unzipped.", connection="close")
