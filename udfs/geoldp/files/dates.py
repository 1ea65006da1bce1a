"""SQL that reads dates as people spell them, and the rule that settles the order of day and month."""

from geoldp.device.errors import InvalidInput
from geoldp.files.conversions import as_text
from geoldp.files.engine import Connection, shown

DATE_ORDERS = ("dmy", "mdy")

_MONTHS = "january february march april may june july august september october november december"
_YEAR_LAST = r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d\d)"
_CLOCK = (
    r"(?:(?:t|,? +)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([ap]m)?)?"
    r"\s*(?:z|utc|gmt)?(?:([+-])([01]?\d)(?::?([0-5]\d))?)?"
)
_PARTS = ["year", "month", "day", "hour", "minute", "second", "half", "sign", "zone_hours", "zone_minutes"]


def is_temporal(kind: str) -> bool:
    return kind.startswith(("DATE", "TIMESTAMP")) and not kind.endswith("]")


def as_timestamp(column: str, kind: str, date_order: str | None) -> str:
    """A UTC timestamp, or null. A time with no offset is taken to be in UTC."""
    if is_temporal(kind):
        return _in_calendar(f"try_cast({column} as timestamp)")
    text = as_text(column, kind)
    return rf"""case
        when regexp_full_match({text}, '[1-9]\d{{3}}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?Z?)?')
            then try_cast({text} as timestamp)
        when regexp_full_match({text}, '1\d{{9}}(\.\d+)?')
            then make_timestamp(cast(try_cast({text} as decimal(38, 6)) * 1000000 as bigint))
        when regexp_full_match({text}, '1\d{{12}}') then epoch_ms(try_cast({text} as bigint))
        else {_spelled_out(text, date_order)}
    end"""


def as_date(column: str, kind: str, date_order: str | None) -> str:
    """The UTC day, or null."""
    return (
        _in_calendar(column) if kind == "DATE" else f"cast({as_timestamp(column, kind, date_order)} as date)"
    )


def _in_calendar(moment: str) -> str:
    return f"case when {moment} >= date '1000-01-01' and {moment} < date '9999-01-01' then {moment} end"


def _spelled_out(text: str, date_order: str | None) -> str:
    """Rewrite the date as year-month-day, then take it and the clock apart with one pattern."""
    rewrites = (
        (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +", ""),
        (r"^(\d{4})[-/.](\d{1,2}|[a-z]+)[-/.](\d{1,2})", r"@\1-\2-\3"),
        (r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"@\1-\2-\3"),
        (f"^{_YEAR_LAST}", r"@\3-\1-\2" if date_order == "mdy" else r"@\3-\2-\1"),
        (r"^(\d{1,2})(?:st|nd|rd|th|\.)?[-/ ]?([a-z]+)\.?,?[-/ ]?(\d{4}|\d\d)", r"@\3-\2-\1"),
        (r"^([a-z]+)\.? (\d{1,2})(?:st|nd|rd|th)?,? (\d{4})", r"@\3-\1-\2"),
        (r"^@(69|[7-9]\d)-", r"@19\1-"),
        (r"^@(\d\d)-", r"@20\1-"),
    )
    text = f"regexp_replace(lower({text}), '[\u00a0\u202f]', ' ', 'g')"
    for pattern, replacement in rewrites:
        text = f"regexp_replace({text}, '{pattern}', '{replacement}')"
    parts = rf"regexp_extract({text}, '^@([1-9]\d{{3}})-(\d+|[a-z]{{3,}})-(\d+){_CLOCK}$', {_PARTS})"

    def number(part: str) -> str:
        return f"coalesce(try_cast(part['{part}'] as integer), 0)"

    named_month = " ".join(
        f"when starts_with('{name}', part['month']) then {place}"
        for place, name in enumerate(_MONTHS.split(), start=1)
    )
    hour = f"""case
        when part['half'] = '' then {number("hour")}
        when {number("hour")} <= 12 then {number("hour")} % 12 + if(part['half'] = 'pm', 12, 0)
    end"""
    moment = f"""try(make_timestamp(
        try_cast(part['year'] as integer), case {named_month} else {number("month")} end, {number("day")},
        {hour}, {number("minute")}, coalesce(try_cast(replace(part['second'], ',', '.') as double), 0)
    ))"""
    offset = f"if(part['sign'] = '-', -1, 1) * ({number('zone_hours')} * 60 + {number('zone_minutes')})"
    # A list of one gives the parts a name, so that the patterns run once a value.
    return f"""list_transform([{parts}], lambda part:
        case when part['sign'] = '' or part['hour'] <> '' then {moment} - to_minutes({offset}) end
    )[1]"""


def settle_date_order(
    connection: Connection, rows: str, column: str, kind: str, *, where: str, given: str | None
) -> str | None:
    """Whether dates such as 03/04/2026 in the query `rows` start with the day or the month.

    The column settles it when it holds a number above 12 in only one of the two places. Nothing is guessed.
    """
    if given not in (None, *DATE_ORDERS):
        raise InvalidInput(f"The date order is dmy or mdy, not {shown(given)}.")
    if is_temporal(kind):
        return given
    text = as_text(column, kind)
    pattern = f"'^(?:[A-Za-z]+,? +)?{_YEAR_LAST}'"
    found = connection.execute(f"""
        with spelled as (
            select {text} as text, regexp_extract({text}, {pattern}, ['a', 'b', 'y']) as part
            from ({rows})
            where regexp_matches({text}, {pattern})
        ),
        numbers as (
            select text, cast(part['a'] as integer) as a, cast(part['b'] as integer) as b, part['y'] as year
            from spelled
        )
        select
            min(text) filter (a between 13 and 31 and b between 1 and 12),
            min(text) filter (b between 13 and 31 and a between 1 and 12),
            min(text) filter (a between 1 and 12 and b between 1 and 12 and a <> b),
            min(text) filter (strlen(year) = 2 and a between 1 and 31 and b between 1 and 31)
        from numbers
    """).fetchall()
    day_first, month_first, either, short_year = found[0]
    mend = "Pass --date-order dmy if the day comes first, or --date-order mdy if the month does."
    if given:
        agrees, differs = (day_first, month_first) if given == "dmy" else (month_first, day_first)
        if differs and not agrees:
            raise InvalidInput(f"{where}: the date {shown(differs)} does not fit --date-order {given}.")
        return given
    if day_first and month_first:
        raise InvalidInput(
            f"{where}: {shown(day_first)} starts with the day, but {shown(month_first)} with the month. "
            "Write every date as year-month-day."
        )
    if short_year:
        raise InvalidInput(
            f"{where}: the date {shown(short_year)} is ambiguous: any part could be the year. {mend}"
        )
    if either and not (day_first or month_first):
        raise InvalidInput(f"{where}: the date {shown(either)} is ambiguous, and no other settles it. {mend}")
    return "mdy" if month_first else "dmy"
