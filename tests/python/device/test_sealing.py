import json
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from cryptography.exceptions import InvalidTag

from geoldp import Alphabet, BudgetExhausted, Device, InvalidInput, Protocol
from support.devices import Clock
from support.shuffling import WEEK, opened, shuffled

SAMPLES = Path(__file__).parents[2] / "formats" / "v2"


def test_a_report_is_one_envelope_a_week_dated_its_monday(tmp_path):
    protocol, clock = shuffled(), Clock()
    device = Device(protocol, tmp_path / "state", clock=clock)
    report = device.answer("c", date(2026, 3, 8), key="k")
    assert device.answer("a", WEEK, key="k") == report
    assert opened(protocol, report.pop("sealed")) == 2
    assert report == {"protocol_id": "s", "report_date": "2026-03-02"}
    clock.advance(days=7)
    assert device.answer("c", date(2026, 3, 4)) is None


def test_the_sealed_value_is_randomized(tmp_path):
    """All 20 are true with a chance under 1e-15."""
    protocol, clock = shuffled(epsilon=0.01, report_period="day"), Clock()
    device, values = Device(protocol, tmp_path / "state", clock=clock), set()
    for _ in range(20):
        values.add(opened(protocol, device.answer("a", clock.now)["sealed"], clock.now.date()))
        clock.advance(days=1)
    assert values != {0}


def test_the_budget_spends_the_local_epsilon(tmp_path):
    crowd, clock = replace(shuffled().crowd, epsilon=1), Clock()
    device = Device(shuffled(crowd=crowd, budget=30, budget_days=90), tmp_path / "state", clock=clock)
    device.answer("a", clock.now)
    clock.advance(days=7)
    with pytest.raises(BudgetExhausted, match="costs 20"):
        device.answer("a", clock.now)


def test_envelopes_have_one_length_and_open_only_where_they_belong():
    protocol = shuffled(alphabets=[Alphabet.from_edges("n", range(300))])
    envelopes = protocol.seal([0, 0, 300], WEEK)
    assert (len(set(envelopes)), set(map(len, envelopes))) == (3, {104})
    assert opened(protocol, envelopes[2]) == 300
    larger_crowd = replace(protocol, crowd=replace(protocol.crowd, size=6))
    for other, day in [
        (protocol, WEEK + timedelta(7)),
        (larger_crowd, WEEK),
        (replace(protocol, id="t"), WEEK),
    ]:
        with pytest.raises(InvalidTag):
            opened(other, envelopes[0], day)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"memo_epsilon": 20}, "no memo_epsilon"),
        ({"mechanism": "oue"}, "grr, not oue"),
        ({"max_reports": 2}, "one report"),
        ({"report_period": "month"}, "day or week"),
        ({"report_period": None}, "day or week"),
        ({"epsilon": 2, "crowd": shuffled().crowd}, "cannot exceed"),
    ],
)
def test_what_would_break_the_bound_is_refused(settings, message):
    with pytest.raises(InvalidInput, match=message):
        shuffled(**settings)


def test_a_device_id_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="device_id"):
        Device(shuffled(), tmp_path / "state", device_id="phone-7")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"crowd_size": "6"}, "was edited"),
        ({"crowd_delta": "0.001"}, "was edited"),
        ({"report_period": "day"}, "was edited"),
        ({"public_key": "09" + "00" * 31}, "was edited"),
        ({"public_key": "00" * 32}, "weak"),
        ({"public_key": "AB" * 32}, "lower-case hex"),
        ({"public_key": ""}, "public_key is empty"),
        ({"crowd_size": "1"}, "crowd_size"),
        ({"crowd_worst_year": "1"}, "at least the one before"),
        ({"format_version": 1}, "belong to format 2"),
    ],
)
def test_an_edited_file_is_refused(edit, message):
    with pytest.raises(InvalidInput, match=message):
        Protocol.from_json(json.dumps(json.loads(shuffled().to_json()) | edit))


def test_the_stored_protocol_and_envelope_still_open():
    protocol = Protocol.from_file(SAMPLES / "shuffled_protocol.json")
    assert protocol.to_json() == (SAMPLES / "shuffled_protocol.json").read_text() == shuffled().to_json()
    assert opened(protocol, json.loads((SAMPLES / "shuffled_report.json").read_text())["sealed"]) == 2
