"""A figure as a PDF file and as SVG for the page. Also labels and legends."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spoofbench.base import seeds
from spoofbench.report.blocks import Canvas, Plot, shortened
from spoofbench.store import storage
from spoofbench.store.contents import sha256_of

STYLE: dict[Any, Any] = {
    # Labels are users' text: `$x$` is not a formula.
    "text.parse_math": False,
    "font.size": 9,
    # Nothing is bold: each font that a PDF embeds costs more time than the drawing.
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#666666",
    "axes.axisbelow": True,
    "grid.color": "#e3e6ea",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    # The layout then measures text with the PDF's font metrics.
    "savefig.format": "pdf",
    "svg.fonttype": "none",
    # Publishers refuse the default, Type 3.
    "pdf.fonttype": 42,
}
LONGEST_LABEL, PDF_DPI = 44, 72
# About as many letters fit above one of three panels, or beside them.
PANEL_CHARACTERS = 26
LEGEND_CHARACTERS = 60
LATIN = [*range(0x20, 0x100), *map(ord, "\N{MINUS SIGN}\N{HORIZONTAL ELLIPSIS}")]


def labels(names: Iterable[str]) -> list[str]:
    """Names as a figure shows them, each on one line."""
    printable = ["".join(each if each.isprintable() else " " for each in name) for name in names]
    return shortened(printable, LONGEST_LABEL)


def label(name: str) -> str:
    return labels([name])[0]


def wrapped(names: Iterable[str], width: int = PANEL_CHARACTERS) -> list[str]:
    """Labels on as many lines as they need, so that they leave room for the panels."""
    return [textwrap.fill(each, width, break_on_hyphens=False) for each in labels(names)]


def drawn_part(shown: int, count: int, what: str) -> str:
    """A sentence for the caption of a plot that leaves something out."""
    return f" Drawn: {shown} of {count} {what}; the tables have all." if count > shown else ""


def legend_above(canvas: Canvas, lines: Iterable[Any], names: Iterable[str]) -> None:
    shown = wrapped(names, LEGEND_CHARACTERS)
    fitting = max(int(canvas.get_figwidth() / (0.7 + 0.07 * max(map(len, shown)))), 1)
    columns = math.ceil(len(shown) / math.ceil(len(shown) / fitting))
    canvas.legend(lines, shown, loc="outside upper center", ncols=columns, handlelength=3)


@cache
def _latin_font() -> str:
    """The family name of the default font's Latin part. Other letters come from the whole font.

    Each PDF embeds the letters that it uses, and finding those among 6,000 takes as long as
    drawing the figure. The part is kept in matplotlib's cache.
    """
    import matplotlib
    from matplotlib import font_manager

    whole = Path(font_manager.findfont("DejaVu Sans"))
    name = seeds.digest(sha256_of(whole), LATIN, version("fonttools"))[:16]
    part = Path(matplotlib.get_cachedir(), f"spoofbench-latin-{name}.ttf")
    if not part.exists():
        storage.write_state(part, _latin_part(whole))
    entry = font_manager.FontEntry(fname=str(part), name="DejaVu Sans Latin", size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return entry.name


def _latin_part(whole: Path) -> bytes:
    from fontTools import subset

    # Drop ligatures, such as "fi" in "bona fide", for which a PDF would embed the font twice.
    options = subset.Options(layout_features=["kern"], glyph_names=True, name_IDs=["*"])
    options.drop_tables += ["FFTM", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=LATIN)
    with subset.load_font(whole, options) as font:
        subsetter.subset(font)
        font.save(saved := io.BytesIO())
    return saved.getvalue()


def load() -> None:
    """Load matplotlib and the font in advance, so that the first figure need not wait."""
    for module in ("figure", "backends.backend_pdf", "backends.backend_svg"):
        import_module(f"matplotlib.{module}")
    _latin_font()


def write_figure(figure: Plot, pdf: Path, inline: bool) -> str:
    """Write the PDF. If `inline`, return an `<svg>` element, whose text matplotlib has escaped."""
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        # A user's matplotlibrc may ask for TeX, which would interpret labels.
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({**STYLE, "svg.hashsalt": pdf.stem})
        matplotlib.rcParams["font.family"] = [_latin_font(), "sans-serif"]
        canvas = Figure(figsize=figure.inches, dpi=PDF_DPI, layout="constrained")
        figure.draw(canvas)
        if isinstance(engine := canvas.get_layout_engine(), ConstrainedLayoutEngine):
            engine.execute(canvas)
        # With an engine, even "none", every save draws the figure twice.
        canvas.set_layout_engine(None)
        creator = f"spoofbench format_version {storage.FORMAT_VERSION}"
        with storage.atomic(pdf) as partial:
            about = {"Title": figure.title, "Creator": creator, "CreationDate": None}
            canvas.savefig(partial, format="pdf", metadata=about)
        if not inline:
            return ""
        buffer = io.StringIO()
        unnamed = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        canvas.savefig(buffer, format="svg", metadata=unnamed)
    svg = buffer.getvalue()
    # Group ids would repeat from figure to figure, and the style sheet would reach the whole page.
    return re.sub(r'(?<=<g) id="[^"]*"|<style.*?</style>', "", svg[svg.index("<svg") :])
