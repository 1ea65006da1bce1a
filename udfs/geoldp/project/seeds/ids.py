"""Rules for ids across a project: never reused, and never told apart by case alone."""

import difflib
from collections.abc import Collection, Iterable

from geoldp.device.errors import InvalidInput


def check_unused(kind: str, new_ids: Iterable[str], taken: Iterable[str]) -> None:
    known = {name.casefold(): name for name in taken}
    for new_id in new_ids:
        if known.get(new_id.casefold()) == new_id:
            raise InvalidInput(
                f"The {kind} {new_id!r} already exists, and is never overwritten, because devices and "
                "stored reports may rely on it. Choose a new id."
            )
        note_spelling(kind, new_id, known)


def note_spelling(kind: str, name: str, known: dict[str, str]) -> None:
    """Add `name` to `known`, which maps folded ids to their spelling, unless it is there in another case."""
    first = known.setdefault(name.casefold(), name)
    if first != name:
        raise InvalidInput(
            f"The {kind} {name!r} differs from {first!r} only in case, which some file systems and "
            "warehouses ignore. Spell them alike, or choose another id."
        )


def unknown(kind: str, name: str, known: Collection[str]) -> InvalidInput:
    if not known:
        return InvalidInput(f"There is no {kind} {name!r}: the project has none. Run `geoldp {kind}` first.")
    nearest = difflib.get_close_matches(name, known, n=8, cutoff=0)
    more = f" and {len(known) - len(nearest)} more" if len(known) > len(nearest) else ""
    return InvalidInput(f"There is no {kind} {name!r}. The project has {', '.join(nearest)}{more}.")
