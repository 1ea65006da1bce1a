"""Run by the peers' interpreter: `peer_estimates.py TRIALS.npz SHARES.npz` applies their estimators."""

import sys

import numpy as np
from multi_freq_ldpy.estimators.Histogram_estimator import IBU, MI
from pure_ldp.frequency_oracles.unary_encoding import UEServer


class Channel:
    """The matrix with p on its diagonal and q elsewhere, as far as `np.dot` is concerned.

    Stored whole, it makes the library's 10,000 steps take minutes a trial at 5,000 cells.
    """

    def __init__(self, p, q):
        self.p, self.q = p, q

    def __array_function__(self, function, types, arguments, keywords):
        if function is not np.dot:
            return NotImplemented
        vector = arguments[1]
        return self.q * vector.sum() + (self.p - self.q) * vector


def estimate(support, grr_support, n, epsilon, p, q):
    d = len(support)
    # pure-ldp has no subset server. Its unary one debiases any support counts, given their p and q.
    server = UEServer(epsilon, d)
    server.p, server.q, server.n, server.aggregated_data = p, q, n, support
    additive, projected, cut = (
        server.estimate_all(range(1, d + 1), suppress_warnings=True, normalization=kind) / n
        for kind in (1, 2, 3)
    )
    # Its cut also drops the cell that completes the total, which ruins sparse maps. This one keeps it.
    unbiased = server.get_estimates
    completed = cut * n
    last = np.argmax(np.where(cut == 0, unbiased, -np.inf))
    completed[last] = max(unbiased[last], 0)
    # The arguments after the frequencies are SS_Aggregator_IBU's defaults.
    updated = IBU.py_func(d, Channel(p, q), support / support.sum(), 10_000, 1e-12, "max_abs")
    grr_q = 1 / (np.exp(epsilon) + d - 1)
    return {
        "multi-freq-ldpy clipped": MI(support, n, p, q),
        "multi-freq-ldpy iterative update": updated,
        "pure-ldp additive": additive,
        "pure-ldp simplex projection": projected,
        "pure-ldp threshold cut": cut,
        "pure-ldp threshold cut, completed": completed / completed.sum(),
        "textbook: grr, clipped": MI(grr_support, n, np.exp(epsilon) * grr_q, grr_q),
    }


if __name__ == "__main__":
    trials = np.load(sys.argv[1])
    supports = (np.split(trials[name].astype(float), trials["ends"]) for name in ("subset", "grr"))
    results = [estimate(*pair, *numbers) for *pair, numbers in zip(*supports, trials["numbers"], strict=True)]
    np.savez(sys.argv[2], **{name: np.concatenate([one[name] for one in results]) for name in results[0]})
