"""The endpoint that devices upload to: request -> durable spool -> mixed files in an inbox.

It is the one place that sees who sent a report and when, and it keeps neither.
"""

from geoldp.collector.app import Collector
from geoldp.collector.settings import Settings

__all__ = ["Collector", "Settings"]
