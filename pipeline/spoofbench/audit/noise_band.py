"""Finds band-limited noise recordings, such as those that were recorded at 8 kHz."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spoofbench.audio.pcm import Pcm, frame_length
from spoofbench.audit.contents import MOST_EXAMPLES
from spoofbench.audit.measuring import power_spectrum
from spoofbench.store.bank import Bank

MEASURED_SECONDS = 4
# An edge is a fall by this much within this many bins of 50 Hz. No natural noise is so steep.
FALL_DB, SLOPE_BINS = 25, 12
# A hum alone falls as steeply, and every resampler leaves an edge near the top.
LOWEST_EDGE_HZ, HIGHEST_EDGE_SHARE = 1500, 0.4


def upper_edge(samples: Pcm, sample_rate: int) -> float | None:
    """The frequency where the spectrum drops steeply to almost nothing, or None."""
    length = frame_length(sample_rate)
    frames = np.pad(samples, (0, max(length - len(samples), 0)))
    power = power_spectrum(frames[: len(frames) // length * length].reshape(-1, length), length)
    # Use the median, so that a single tone does not count as an edge.
    below = np.median(sliding_window_view(power, SLOPE_BINS), axis=1)[:-SLOPE_BINS]
    above = np.maximum.accumulate(power[::-1])[::-1][2 * SLOPE_BINS - 1 :]
    hertz = (np.arange(len(above)) + 2 * SLOPE_BINS - 1) * sample_rate / length
    is_edge = (below > above * 10 ** (FALL_DB / 10)) & (hertz >= LOWEST_EDGE_HZ)
    edges = hertz[is_edge & (hertz <= HIGHEST_EDGE_SHARE * sample_rate)]
    return float(edges[0]) if len(edges) else None


def narrow_noises(table: Path, drawn: set[str], sample_rate: int) -> dict[str, Any]:
    """Count the drawn recordings that have an upper edge. Each is measured around its peak."""
    bank, edges = Bank(table, "test"), {}
    for row in (row for row in bank.rows if row["id"] in drawn):
        count = min(MEASURED_SECONDS * sample_rate, row["num_samples"])
        offset = min(max(row["peak_at"] - count // 2, 0), row["num_samples"] - count)
        if edge := upper_edge(bank.read(row, offset, count), sample_rate):
            edges[row["id"]] = edge
    return {
        "count": len(edges),
        "of": len(drawn),
        "examples": list(edges)[:MOST_EXAMPLES],
        "median_edge_hz": float(np.median(list(edges.values()))) if edges else None,
    }
