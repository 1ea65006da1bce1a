"""The privacy audit: the exact output distribution of real sampling code, and samplers known to be broken."""

from collections import defaultdict
from decimal import Context
from fractions import Fraction
from itertools import combinations

import numpy as np

from geoldp import Alphabet, Protocol
from geoldp.device.randomness import RandomSource


def survey(size, **options):
    return Protocol.create("test", [Alphabet.from_labels("cells", [f"c{i}" for i in range(size)])], **options)


class Branching(RandomSource):
    """Follows a path of choices, takes the first choice beyond it, and notes the paths not taken."""

    def __init__(self, path, untaken):
        self.path, self.untaken, self.depth, self.chance = path, untaken, 0, Fraction(1)

    def choose(self, chances):
        if self.depth == len(self.path):
            first, *others = [choice for choice, chance in enumerate(chances) if chance]
            self.untaken.extend([*self.path, other] for other in others)
            self.path.append(first)
        choice = self.path[self.depth]
        self.depth += 1
        self.chance *= chances[choice]
        return choice

    def bytes(self, n):
        raise AssertionError("A mechanism must draw through below and bernoulli, which are audited.")

    def below(self, bound, n):
        bounds = np.broadcast_to(bound, n).tolist()
        return np.array([self.choose([Fraction(1, each)] * each) for each in bounds], np.int64)

    def bernoulli(self, probability, n):
        chances = [1 - Fraction(probability), Fraction(probability)]
        return np.array([self.choose(chances) for _ in range(n)], bool)


def distribution(sampler, answer):
    """Runs sampler(answers, source) down every path of its random choices."""
    chances, untaken = defaultdict(Fraction), [[]]
    while untaken:
        source = Branching(untaken.pop(), untaken)
        report = sampler(np.array([answer]), source)[0]
        chances[tuple(np.flatnonzero(report).tolist()) if report.ndim else int(report)] += source.chance
    assert sum(chances.values()) == 1
    return dict(chances)


def all_answers(protocol):
    cells = range(protocol.size)
    if protocol.max_ticks is None:
        return list(cells)
    return [np.isin(cells, ticks) for n in range(protocol.max_ticks + 1) for ticks in combinations(cells, n)]


def audit(sampler, answers, epsilon):
    """Whether the worst likelihood ratio is over e^epsilon (leaks), short of it (wasteful), or tight."""
    distributions = [distribution(sampler, answer) for answer in answers]
    worst = 1
    for report in set().union(*distributions):
        chances = [each.get(report, 0) for each in distributions]
        if not min(chances):
            return "leaks"
        worst = max(worst, max(chances) / min(chances))
    digits = Context(prec=80)
    allowed = Fraction(digits.exp(digits.create_decimal(str(epsilon))))
    return "leaks" if worst > allowed else "wasteful" if worst < allowed * Fraction("0.99999999") else "tight"


def lie_can_be_the_truth(protocol):
    def sampler(cells, source):
        n = len(cells)
        return np.where(source.bernoulli(protocol.p, n), cells, source.below(protocol.size, n))

    return sampler


def last_bit_never_randomized(protocol):
    def sampler(cells, source):
        bits = protocol.randomize(cells, source)
        bits[:, -1] = cells == protocol.size - 1
        return bits

    return sampler


def true_bit_gets_two_chances(protocol):
    def sampler(cells, source):
        bits = source.bernoulli(protocol.q, len(cells) * protocol.size).reshape(len(cells), -1)
        bits[np.arange(len(cells)), cells] |= source.bernoulli(protocol.p, len(cells))
        return bits

    return sampler


def lies_next_door(protocol):
    def sampler(cells, source):
        return np.where(source.bernoulli(protocol.p, len(cells)), cells, (cells + 1) % protocol.size)

    return sampler


def bits_share_one_coin(protocol):
    def sampler(cells, source):
        bits = np.repeat(source.bernoulli(protocol.q, len(cells))[:, None], protocol.size, axis=1)
        bits[np.arange(len(cells)), cells] = source.bernoulli(protocol.p, len(cells))
        return bits

    return sampler


BROKEN = [
    ("grr", lie_can_be_the_truth),
    ("grr", lies_next_door),
    ("oue", last_bit_never_randomized),
    ("oue", true_bit_gets_two_chances),
    ("oue", bits_share_one_coin),
    ("two_coin", true_bit_gets_two_chances),
]
