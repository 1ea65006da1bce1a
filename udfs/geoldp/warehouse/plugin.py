"""The dbt-duckdb plugin that registers geoldp's UDFs. No production model needs it."""

from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection

from geoldp.warehouse.udfs import register_udfs


class Plugin(BasePlugin):
    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        register_udfs(conn)
