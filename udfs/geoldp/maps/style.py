"""The colours and the wording that the page and the picture share."""

from geoldp.maps.results import Results

# Light to dark in even steps of lightness, so that the order survives grey print and colour blindness.
RAMP = ("#fff6cf", "#fedb88", "#fbad55", "#f0763e", "#d2433f", "#9d2153", "#561354")
SERIES = ("#3a6ea5", "#e0883a", "#3f9a7d", "#b5536b", "#8268b0", "#9c8a3c")
UNKNOWN = "#cfd3d8"
BACKDROP = "#eff2f4"
LAND = "#fdfdfb"
OUTLINE = "#4a5560"
INK = "#1d242b"
MUTED = "#5b6670"

LAYERS = {
    "unbiased": "Unbiased estimate",
    "smoothed": "Smoothed map",
}
BARS_NOTE = "Lines are 95% intervals. A grey line with no bar is unknown, not zero."


def layer_notes(results: Results) -> dict[str, str]:
    return {
        "unbiased": (
            "Grey is unknown, not zero: the estimate there is too uncertain to release. "
            f"On average, up to {100 * results.false_discovery_rate:.3g}% of the coloured cells are empty."
        ),
        "smoothed": (
            "A model's best guess, which borrows from neighbouring cells. "
            "It has no intervals, and is flat where the reports show no shape."
        ),
    }


def privacy_line(results: Results) -> str:
    return f"Protocol {results.protocol_id}: {results.mechanism}, epsilon {results.epsilon:.4g} a report"
