"""The format of warehouse.duckdb: its raw tables, and the migration of every earlier version.

Version 2 added tables. Version 3 adds ldp_unsealed_loads, and has no time of day and no trace of row order.
"""

from geoldp.device.errors import InvalidInput
from geoldp.files.engine import Connection

FORMAT_VERSION = 3
# The order of one file's rows, which depends only on what they hold. Copies of an id tie. Days stay together,
# so that a build skips old ones.
STORED_ORDER = """report_date,
    if(report_id is null, hash(value, bits, protocol_id, fingerprint, device_id), hash(report_id))"""

_TABLES = f"""
    create table if not exists ldp_format as select {FORMAT_VERSION} as format_version;
    create table if not exists ldp_reports (
        protocol_id varchar,
        report_date date,
        value bigint,
        bits integer[],
        report_id uuid,
        fingerprint varchar,
        device_id varchar,
        loaded_at timestamp,
        load_position bigint
    );
    create table if not exists ldp_loads (
        loaded_at timestamp not null,
        path varchar not null,
        digest varchar not null,
        n_bytes bigint not null,
        n_reports bigint not null
    );
    create table if not exists ldp_unsealed_loads (loaded_at timestamp not null);
    create table if not exists ldp_tallies (
        protocol_id varchar,
        report_date date,
        value bigint,
        n_reports bigint,
        fingerprint varchar,
        loaded_at timestamp
    );
    create table if not exists ldp_seen_files (
        path varchar not null,
        stamp varchar not null,
        digest varchar not null
    );
"""

# Each load keeps its day and its place among that day's loads, and each id the order of its copies.
_FORGET_ARRIVAL = f"""
    create temporary table load_times as
    select
        loaded_at as exact,
        loaded_at::date + to_microseconds(rank() over (partition by loaded_at::date order by loaded_at) - 1)
            as rounded
    from (
        select loaded_at from ldp_loads
        union select loaded_at from ldp_reports
        union select loaded_at from ldp_tallies
    );
    update ldp_loads set loaded_at = rounded from load_times where loaded_at = exact;
    update ldp_tallies set loaded_at = rounded from load_times where loaded_at = exact;
    update ldp_seen_files set stamp = sha256(stamp) where contains(stamp, ' ');

    create temporary table old_reports as
    select *, if(report_id is null, 1, row_number() over copies) as copy_number from ldp_reports
    window copies as (
        partition by loaded_at, report_id
        order by load_position, protocol_id, report_date, fingerprint, value, bits
    );
    truncate ldp_reports;
    insert into ldp_reports
    select old_reports.* exclude (copy_number) replace (
        rounded as loaded_at,
        row_number() over (partition by rounded order by copy_number, {STORED_ORDER}) as load_position
    )
    from old_reports left join load_times on loaded_at = exact
    order by loaded_at, load_position;
"""


def stored_version(connection: Connection) -> int:
    """A file that has no raw tables yet counts as current."""
    if not has_table(connection, "ldp_format"):
        return FORMAT_VERSION
    [(version,)] = connection.execute("select max(format_version) from ldp_format").fetchall()
    if version not in range(1, FORMAT_VERSION + 1):
        raise InvalidInput(
            f"The warehouse has format version {version}, and this geoldp reads up to {FORMAT_VERSION}. "
            "Upgrade geoldp."
        )
    return int(version)


def migrate_rows(connection: Connection) -> None:
    """All of a migration but its new version number. It is safe to repeat."""
    connection.execute(f"begin; {_TABLES} {_FORGET_ARRIVAL}")
    # The dbt package tells late reports from those that it has counted by the last load time that it saw.
    for (table,) in connection.execute("""
        select format('"{}"."{}"', schema_name, table_name)
        from duckdb_columns() semi join duckdb_tables() using (table_oid)
        where column_name = 'last_load_time' and regexp_full_match(table_name, '(int_)?ldp_\\w+')
    """).fetchall():
        connection.execute(f"""update {table} set last_load_time = epoch_us(rounded)
            from load_times where last_load_time = epoch_us(exact)""")
    connection.execute("commit")


def make_current(connection: Connection) -> None:
    """Makes the raw tables that are missing, and records this version."""
    connection.execute(f"""begin; {_TABLES}
        update ldp_format set format_version = {FORMAT_VERSION} where format_version < {FORMAT_VERSION};
        commit""")


def has_table(connection: Connection, name: str) -> bool:
    return bool(connection.execute(f"from duckdb_tables() where table_name = '{name}'").fetchall())
