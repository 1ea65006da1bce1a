"""The SQL's normal tail against scipy's."""

import duckdb
import numpy as np
from scipy.stats import norm

from geoldp.project.macros import Macros, package_macros
from geoldp.project.package import package_root


def tails(scores):
    tail = Macros(package_macros(package_root())).ldp_normal_tail("z")
    with duckdb.connect() as connection:
        rows = connection.execute(f"select {tail} from unnest(?::double[]) as t(z)", [scores]).fetchall()
    return [value for (value,) in rows]


def test_a_two_sided_p_value_is_never_above_one():
    assert 2 * max(tails([-1, 0, *np.geomspace(1e-12, 1, 20_000).tolist()])) == 1


def test_the_tail_is_within_its_stated_error():
    scores = np.geomspace(1e-12, 36, 20_000).tolist()
    np.testing.assert_allclose(tails(scores), norm.sf(scores), rtol=0.003)


def test_no_score_has_no_tail():
    assert tails([None]) == [None]
