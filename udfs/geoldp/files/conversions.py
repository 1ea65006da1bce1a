"""SQL that turns a column of any type into text, integers or lists of integers, or else into null.

Each function takes a SQL expression and its DuckDB type. `load` and `values` both convert through these, so a
value means the same in every command. A column that already has the right type is passed through.
"""

import re

from geoldp.device.alphabet import MAX_CELLS

_SPACES = " \t\r\n\u00a0\u202f\u3000\ufeff"
_MISSING_WORDS = r"('null', 'none', 'nan', 'na', 'n/a', '<na>', '\n')"
_SIGNED = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
_INTEGERS = (*_SIGNED, "HUGEINT", *(f"U{name}" for name in (*_SIGNED, "HUGEINT")))
_LARGEST = {"integer": 2**31 - 1, "bigint": 2**63 - 1}


def is_number(kind: str) -> bool:
    return kind in (*_INTEGERS, "FLOAT", "DOUBLE") or bool(re.fullmatch(r"DECIMAL\([\d, ]+\)", kind))


def trimmed(text: str) -> str:
    """Text without outer spaces; null when nothing is left."""
    # Trimming by a list of characters is slow, and nearly every value starts and ends in printable ASCII.
    return f"""case
        when ascii({text}) between 33 and 126 and ascii({text}[-1]) between 33 and 126 then {text}
        else nullif(trim({text}, '{_SPACES}'), '')
    end"""


def as_text(column: str, kind: str) -> str:
    if kind == "VARCHAR":
        return column
    if kind == "BLOB":
        return f"coalesce(try(decode({column})), hex({column}))"
    if kind in ("FLOAT", "DOUBLE"):
        # pandas turns whole numbers into floats as soon as one is missing.
        return f"nullif(regexp_replace(cast({column} as varchar), '\\.0$', ''), 'nan')"
    return f"cast({column} as varchar)"


def unless_missing(text: str) -> str:
    """Null in place of the words that exports write for it."""
    return f"case when strlen({text}) > 4 or lower({text}) not in {_MISSING_WORDS} then {text} end"


def as_integer(column: str, kind: str, target: str = "bigint") -> str:
    """A whole number, never rounded. One too large for the target becomes the target's largest."""
    if kind in _SIGNED[: _SIGNED.index(target.upper()) + 1]:
        return f"cast({column} as {target})"
    if is_number(kind):
        return f"""case when isfinite(cast({column} as double)) and {column} = floor({column})
            then {_clamped(column, target)} end"""
    text = as_text(column, kind)
    number = f"replace({text}, ',', '.')"
    # 1.000 and 1,000 may be a thousand, and 1.23E+03 has lost a digit: none of them is read.
    return rf"""case
        when regexp_full_match({text}, '[+-]?\d+') then {_clamped(text, target)}
        when regexp_full_match({text}, '[+-]?[1-9]\d{{0,2}}[.,]000') then null
        when regexp_full_match({text}, '[+-]?\d+[.,]0*') then {_clamped(number, target)}
        when regexp_full_match({text}, '[+-]?\d(\.\d+)?[eE]\+?0*\d')
            and strlen(regexp_extract({text}, '\.(\d+)', 1)) >= try_cast({text}[-1] as integer)
            and try_cast({text} as double) % 1 = 0 then {_clamped(text, target)}
    end"""


def _clamped(number: str, target: str) -> str:
    largest = _LARGEST[target]
    overflow = f"if(try_cast({number} as double) < 0, -{largest}, {largest})"
    return f"coalesce(try_cast({number} as {target}), cast({overflow} as {target}))"


def as_index_list(column: str, kind: str) -> str:
    """A list of whole numbers, in its own order and with its repeats; null if any element is not one."""
    if kind.endswith("]"):
        element = kind[: kind.rindex("[")]
        exact = f"try_cast({column} as integer[])"
        checked = f"list_transform({column}, lambda item: {as_integer('item', element, 'integer')})"
        fast = f"when list_count({exact}) = len({column}) then {exact}" if element in _INTEGERS else ""
        return f"""case
            when len({column}) > {MAX_CELLS} then null
            {fast}
            when list_count({checked}) = len({column}) then {checked}
        end"""
    text = as_text(column, kind)
    items = f"""list_transform(string_split({text}[2:-2], ','), lambda item: trim(item, '"{_SPACES}'))"""
    return rf"""case
        when strlen({text}) > {MAX_CELLS} and strlen({text}) - strlen(replace({text}, ',', '')) >= {MAX_CELLS}
            then null
        when regexp_full_match({text}, '\[(\d{{1,9}}(, ?\d{{1,9}})*)?\]') then try_cast({text} as integer[])
        when regexp_full_match({text}, '\[\s*\]') then cast([] as integer[])
        when regexp_full_match({text}, '(?s)\[.*\]') then {as_index_list(items, "VARCHAR[]")}
    end"""


def as_uuid(column: str, kind: str) -> str:
    """A UUID. Any other id is hashed into one, so that a resend still matches."""
    if kind == "UUID":
        return column
    text = unless_missing(as_text(column, kind))
    if kind == "BLOB":
        text = f"case when octet_length({column}) = 16 then hex({column}) else {text} end"
    return f"coalesce(try_cast({text} as uuid), cast(md5({text}) as uuid))"
