"""The warnings of the Python API, as a command prints them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from geoldp.device.errors import GeoldpWarning


@contextmanager
def printing_warnings() -> Iterator[None]:
    with warnings.catch_warnings(action="always", category=GeoldpWarning):
        warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
        yield
