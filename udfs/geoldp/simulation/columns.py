"""Which column of a check-in file holds what: named by an option, or found under a usual name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from geoldp.device.errors import InvalidInput
from geoldp.device.protocol import Protocol
from geoldp.files.header import name_key
from geoldp.files.tables import column_names

USUAL_NAMES = {
    "lat": ("lat", "latitude"),
    "lon": ("lon", "longitude", "lng", "long"),
    "time": ("checked_in_at", "answered_at", "timestamp", "datetime", "check_in_time", "created_at", "time"),
    "date": ("date", "report_date", "day"),
    "user": ("user_id", "device_id", "user"),
}
DERIVED = ("hour", "weekday")


@dataclass(frozen=True)
class ColumnOptions:
    """The user's choices. Each of `parts` reads PART=COLUMN or PART=LAT,LON."""

    lat: str | None = None
    lon: str | None = None
    time: str | None = None
    date: str | None = None
    user: str | None = None
    parts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """Names as the file spells them. A part has one column, or a latitude and a longitude."""

    time: str | None
    date: str | None
    user: str | None
    parts: tuple[tuple[str, ...], ...]
    derived: frozenset[str]

    @property
    def stored(self) -> list[str]:
        names = [self.time, self.date, self.user, *(name for part in self.parts for name in part)]
        return [name for name in dict.fromkeys(names) if name and name not in self.derived]


def find_layout(path: Path, protocol: Protocol, options: ColumnOptions) -> Layout:
    chosen = _chosen_parts(protocol, options.parts)
    given = {role: getattr(options, role) for role in USUAL_NAMES}
    expected = [
        name for role, usual in USUAL_NAMES.items() for name in ([given[role]] if given[role] else usual)
    ]
    expected += [
        *protocol.part_names,
        *(name for text in chosen.values() for name in (text, *text.split(","))),
    ]
    header = _Header(path, column_names(path, expected=expected))
    # A question called "time" or "day" keeps its column.
    asked = {name_key(chosen.get(name, name)) for name in protocol.part_names}
    spare = _Header(path, [name for name in header.names if name_key(name) not in asked])
    found = {
        role: header.require(given[role]) if given[role] else spare.first(usual)
        for role, usual in USUAL_NAMES.items()
    }

    parts: list[tuple[str, ...]] = []
    point_is_free = True
    for name, alphabet in zip(protocol.part_names, protocol.alphabets, strict=True):
        text, is_map = chosen.get(name), alphabet.kind == "h3"
        if is_map and text and text.count(",") == 1 and not header.first([text]):
            parts.append(tuple(map(header.require, text.split(","))))
        elif is_map and not text and point_is_free and found["lat"] and found["lon"]:
            parts.append((found["lat"], found["lon"]))
        elif column := header.first([text or name]):
            parts.append((column,))
        elif not is_map and name_key(text or name) in DERIVED:
            parts.append((name_key(text or name),))
        elif is_map and not text:
            mend = "--lat-column and --lon-column, or " if point_is_free else ""
            raise header.lacks(
                f"no latitude and longitude for {name}",
                f"Name them with {mend}--column {name}=LAT,LON, or give H3 ids with --column {name}=COLUMN.",
            )
        else:
            raise header.lacks(f"no column named {text or name}", f"Name one with --column {name}=COLUMN.")
        point_is_free &= parts[-1] != (found["lat"], found["lon"])

    # A date column named by the user outranks a timestamp that was only found.
    time = found["time"]
    if options.date and not options.time:
        time = spare.first(["time"])
    derived = frozenset(name for part in parts for name in part if name not in header.names)
    return Layout(time, found["date"], found["user"], tuple(parts), derived)


def _chosen_parts(protocol: Protocol, choices: Sequence[str]) -> dict[str, str]:
    """By part name. An alphabet's id stands for the first of its parts that is still open."""
    chosen: dict[str, str] = {}
    for choice in choices:
        target, _, column = (text.strip() for text in choice.partition("="))
        matches = [
            name
            for name, alphabet in zip(protocol.part_names, protocol.alphabets, strict=True)
            if target in (name, alphabet.id)
        ]
        if not column or not matches:
            raise InvalidInput(
                f"--column {choice!r} must read PART=COLUMN, where the parts of {protocol.id} are "
                f"{', '.join(protocol.part_names)}."
            )
        still_open = [name for name in matches if name not in chosen]
        if not still_open:
            raise InvalidInput(f"--column names {target} more often than protocol {protocol.id} asks for it.")
        chosen[still_open[0]] = column
    return chosen


@dataclass(frozen=True)
class _Header:
    path: Path
    names: list[str]

    def first(self, wanted: Sequence[str]) -> str | None:
        return next(
            (name for want in wanted for name in self.names if name_key(name) == name_key(want)), None
        )

    def require(self, wanted: str) -> str:
        if name := self.first([wanted]):
            return name
        raise self.lacks(f"no column named {wanted}", "")

    def lacks(self, what: str, mend: str) -> InvalidInput:
        present = ", ".join(map(repr, self.names[:12])) + (", ..." if len(self.names) > 12 else "")
        return InvalidInput(f"{self.path} has {what}. Its columns: {present}. {mend}".rstrip())
