"""Times the public libraries. Runs in their own environment, and prints CPU seconds a report as JSON.

Each is called as its documentation shows, once for each report, on plain integers and after a warm-up.
Usage: python peer_client.py clients|servers CELLS EPSILON
"""

import json
import random
import sys
import time
from functools import partial

from ldp_toolbox.protocols.frequency.grr import GeneralizedRandomizedResponse
from ldp_toolbox.protocols.frequency.lh import LocalHashing
from ldp_toolbox.protocols.frequency.ss import SubsetSelection
from ldp_toolbox.protocols.frequency.ue import UnaryEncoding
from multi_freq_ldpy.pure_frequency_oracles import GRR, LH, SS, UE
from pure_ldp.frequency_oracles import DEClient, LHClient, UEClient, UEServer

REPORTS = 2000
REPEATS = 7


def seconds_a_report(work):
    times = []
    for _ in range(1 + REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times[1:]) / REPORTS


def clients(d, epsilon):
    """By mechanism, then by library. Optimized local hashing (olh) is as accurate as oue."""
    return {
        "grr": {
            "pure-ldp": DEClient(epsilon, d).privatise,
            "multi-freq-ldpy": lambda cell: GRR.GRR_Client(cell, d, epsilon),
            "ldp-toolbox": GeneralizedRandomizedResponse(d, epsilon).obfuscate,
        },
        "oue": {
            "pure-ldp": UEClient(epsilon, d, use_oue=True).privatise,
            "multi-freq-ldpy": lambda cell: UE.UE_Client(cell, d, epsilon, True),
            "ldp-toolbox": UnaryEncoding(d, epsilon).obfuscate,
        },
        "subset": {
            "multi-freq-ldpy": lambda cell: SS.SS_Client(cell, d, epsilon),
            "ldp-toolbox": SubsetSelection(d, epsilon).obfuscate,
        },
        "olh": {
            "pure-ldp": LHClient(epsilon, d, use_olh=True).privatise,
            "multi-freq-ldpy": lambda cell: LH.LH_Client(cell, d, epsilon, True),
            "ldp-toolbox": LocalHashing(d, epsilon).obfuscate,
        },
    }


def servers(d, epsilon):
    """Local hashing is left out: its servers hash every cell for every report."""

    def pure_ldp(reports):
        server = UEServer(epsilon, d, use_oue=True)
        for report in reports:
            server.aggregate(report)
        server.estimate(1, suppress_warnings=True)

    return {
        "oue": {
            "pure-ldp": pure_ldp,
            "multi-freq-ldpy": lambda reports: UE.UE_Aggregator_MI(reports, epsilon, True),
            "ldp-toolbox": UnaryEncoding(d, epsilon).estimate,
        },
        "subset": {
            "multi-freq-ldpy": lambda reports: SS.SS_Aggregator_MI(reports, d, epsilon),
            "ldp-toolbox": SubsetSelection(d, epsilon).estimate,
        },
    }


def main(side, d, epsilon):
    # pure-ldp counts cells from 1 and the others from 0; these suit both.
    cells = [random.randrange(1, d) for _ in range(REPORTS)]

    def randomize(client):
        return list(map(client, cells))

    made = clients(d, epsilon)
    times = {}
    for mechanism, libraries in (made if side == "clients" else servers(d, epsilon)).items():
        times[mechanism] = {}
        for library, call in libraries.items():
            if side == "clients":
                work = partial(randomize, call)
            else:
                work = partial(call, randomize(made[mechanism][library]))
            times[mechanism][library] = seconds_a_report(work)
    print(json.dumps(times))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
