"""The first page's plot of the worst conditions."""

from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

from spoofbench.report.first_page.overview import errors_plot
from spoofbench.report.results import Lookup, Row, System


def subject(name, benchmark, errors):
    """`errors` has the EER and real flagged by condition. On clean speech both are 1 %."""
    errors = {"clean": (0.01, 0.01), **errors}
    rows = {
        Lookup(condition): {
            metric: Row(value, value, value, 100, "", np.nan, np.nan)
            for metric, value in zip(("eer", "real_flagged"), values, strict=True)
        }
        for condition, values in errors.items()
    }
    labels = {condition: condition for condition in errors}
    results = SimpleNamespace(benchmark=SimpleNamespace(name=benchmark), labels=labels)
    return name, results, System(None, "", "test", name, rows, list(errors))


def plotted(subjects, rows):
    """The plot, and each detector's highest mark in each of its panels."""
    (plot,), _ = errors_plot(subjects, rows)
    plot.draw(canvas := Figure())
    names = [text.get_text() for text in canvas.legends[0].get_texts()]
    highest = [[round(max(line.get_xdata())) for line in axes.lines] for axes in canvas.axes]
    return plot, dict(zip(names, zip(*highest, strict=True), strict=True))


@pytest.mark.parametrize("rows", [3, 5, 7])
def test_each_detector_is_plotted_in_its_own_worst_conditions(rows):
    weak = subject("weak", "a", {f"snr_{n}": (0.5 + n / 100, 0.9) for n in range(9)})
    other = subject("other", "b", {"lowpass": (0.41, 0.2), "quiet": (0.01, 0.45)})
    plot, highest = plotted([weak, other], rows)
    assert highest == {"weak": (58, 90), "other": (41, 45)}
    assert (plot.title, plot.caption) == ("The worst conditions", "")


def test_the_worst_of_each_error_is_plotted():
    errors = {f"snr_{n}": (0.5 + n / 100, 0.1) for n in range(9)} | {"quiet": (0.01, 0.3)}
    assert plotted([subject("d", "a", errors)], 3)[1] == {"d": (58, 30)}


def test_detectors_whose_worst_conditions_do_not_fit_are_left_out_of_the_plot():
    mild = {f"c{n}": (0.02, 0.02) for n in range(8)}
    subjects = [subject(f"d{n}", "a", mild | {f"c{n}": (0.3 + n / 100, 0.1)}) for n in range(8)]
    plot, highest = plotted(subjects, 3)
    assert highest == {f"d{n}": (30 + n, 10) for n in range(1, 8)}
    assert plot.caption == "Drawn: the worst 7 of 8 results."


def test_long_names_that_differ_in_their_middle_stay_apart():
    names = [f"wav2vec2-xls-r-300m-aasist-lr_1e-{n}-rawboost-epoch_47-seed_1" for n in (3, 4)]
    subjects = [subject(name, "a", {"c": (0.2 + n / 10, 0.1)}) for n, name in enumerate(names)]
    assert plotted(subjects, 3)[1] == {names[0]: (20, 10), names[1]: (30, 10)}


def test_a_detector_that_lacks_a_rate_leaves_the_panels_their_width():
    lacking = subject("lacking", "a", {})
    del lacking[2].rows[Lookup("clean")]["real_flagged"]
    (plot,), _ = errors_plot([subject("whole", "a", {}), lacking], 5)
    plot.draw(canvas := Figure(plot.inches, layout="constrained"))
    canvas.draw_without_rendering()
    assert sum(axes.get_position().width for axes in canvas.axes) > 0.75
