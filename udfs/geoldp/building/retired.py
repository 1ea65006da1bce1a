"""Tables that release 1.1 left in the warehouse, and that nothing makes or reads now."""

from geoldp.files.engine import Connection

_RETIRED = (
    "int_ldp__cell_variances",
    "int_ldp__group_couplings",
    "int_ldp__group_variances",
    "int_ldp__manifest",
    "ldp__functions",
    "ldp_publication",
)


def drop_retired_tables(connection: Connection) -> None:
    found = connection.execute(
        "select table_name, if(table_type = 'VIEW', 'view', 'table') from information_schema.tables "
        "where table_catalog = current_database() and table_schema = 'main' and list_contains(?, table_name)",
        [_RETIRED],
    )
    for name, kind in found.fetchall():
        connection.execute(f"drop {kind} {name}")
