"""Draws docs/images/local-dp.svg, for the worked example in docs/explanation/local-dp.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

DISTRICTS = ["North", "East", "South", "West"]
TRUTH = np.array([5000, 3000, 1500, 500])
REPORTS = np.array([3020, 2560, 2335, 2085])
P, Q = 0.4, 0.2

n = REPORTS.sum()
estimates = (REPORTS - n * Q) / (P - Q)
errors = 1.96 * np.sqrt(n * Q * (1 - Q) / (P - Q) ** 2 + estimates * (1 - P - Q) / (P - Q))

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 11})
figure, panels = plt.subplots(1, 3, figsize=(9.6, 3.3), sharey=True, layout="constrained")
steps = [
    ("1. Where people are\n(only the phones know)", TRUTH, None, "#8c96a0"),
    ("2. What the phones report\n(60% name a wrong district)", REPORTS, None, "#e8923a"),
    ("3. What geoldp estimates\n(with 95% intervals)", estimates, errors, "#4a8fc4"),
]
for panel, (title, counts, bars, colour) in zip(panels, steps, strict=True):
    panel.bar_label(
        panel.bar(DISTRICTS, counts, yerr=bars, color=colour, capsize=4), fmt="{:,.0f}", padding=2
    )
    panel.set(title=title, yticks=[], ylim=(0, 6200))
    panel.spines[["top", "right", "left"]].set_visible(False)
figure.savefig(Path(__file__).parents[1] / "docs/images/local-dp.svg", metadata={"Date": None})
