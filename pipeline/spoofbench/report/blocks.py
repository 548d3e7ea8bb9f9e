"""What a report is made of. Every string here is plain text; each format escapes it."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

# matplotlib is slow to import, so it is imported only when a plot is drawn.
if TYPE_CHECKING:
    from matplotlib import axes, figure

    Axes = axes.Axes
    Canvas = figure.Figure
else:
    Axes = Canvas = Any

Unit = Literal["percent", "rounded", "points", "cost", "decimal", "index", "count"]
Item = TypeVar("Item")
UNDEFINED = "n/a"
_FORMATS = {"decimal": ".2f", "index": ".3f", "count": ",.0f"}
# A figure this near to 0 or 1 differs from it only by rounding error.
NEGLIGIBLE = 1e-8


def known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _decimals(value: float, usual: int) -> int:
    """The usual decimals, or more if those would show as 0 or 1 a value that is neither."""
    distance = min(abs(value), abs(1 - value))
    is_lost = NEGLIGIBLE < distance <= 10**-usual / 2
    return 1 - math.floor(math.log10(distance)) if is_lost else usual


def rounded_percent(rate: float, like: float | None = None) -> str:
    """A percentage with one decimal, or enough for two digits of a small `rate` (or of `like`)."""
    size = abs(rate if like is None else like)
    decimals = 1 - math.floor(math.log10(size)) if 0 < size < 0.01 else _decimals(size, 3)
    return f"{100 * rate:.{decimals - 2}f}"


@dataclass(frozen=True)
class Number:
    """A figure. Rates are held as fractions, and shown as percent or percentage points."""

    value: float | None
    unit: Unit = "percent"
    low: float | None = None
    high: float | None = None
    std: float | None = None
    shade: float | None = None
    """From 0 to 1: how dark its cell is in a heat map."""
    remark: str = ""
    """Shown in place of the interval."""
    better: Literal["lower", "higher"] | None = None
    is_best: bool = False
    mark: str = ""
    """A sign after the value, which the caption explains."""
    measured_on: tuple[str, ...] = ()
    """Its split, and for an accuracy its task. Only figures that agree in this have a best."""

    @classmethod
    def of(cls, row: Mapping[str, Any], unit: Unit = "percent", **style: Any) -> "Number":
        """The number in a row of a results file. The row `{}` gives an undefined number."""
        return cls(row.get("value"), unit, row.get("ci_low"), row.get("ci_high"), **style)

    def _show(self, value: float | None) -> str:
        if value is None or not known(value):
            return UNDEFINED
        # The interval decides the decimals of a figure that is exactly 0 or 1.
        like = next((each for each in (self.value, self.high, self.low) if each and each != 1), 0)
        if self.unit == "rounded":
            return rounded_percent(value, like)
        if self.unit in ("percent", "points"):
            sign = "+" if self.unit == "points" else ""
            text = f"{100 * value:{sign}.{_decimals(like, 4) - 2}f}"
        else:
            text = format(value, _FORMATS.get(self.unit, f".{_decimals(like, 4)}f"))
        return text.lstrip("+-") if not text.strip("+-0.") else text

    @property
    def text(self) -> str:
        return self._show(self.value) + self.mark

    @property
    def spread(self) -> str:
        if known(self.std):
            return f"± {self._show(self.std).lstrip('+')}"
        if known(self.low) or known(self.high):
            return f"[{self._show(self.low)}, {self._show(self.high)}]"
        return self.remark

    def side(self, below: str, above: str) -> str:
        """`below` or `above` if the whole interval is on that side of 0."""
        if not (known(self.low) and known(self.high)):
            return "no interval"
        return below if (self.high or 0) < 0 else above if (self.low or 0) > 0 else "undecided"

    def __str__(self) -> str:
        return f"{self.text} {self.spread}".strip()


Cell = str | Number
Record = dict[str, Cell]
"""A row of a table, by heading."""


def count(value: float | None) -> Number:
    return Number(value, "count")


@dataclass(frozen=True)
class Text:
    block: ClassVar[str] = "text"
    text: str
    kind: Literal["plain", "warning", "info"] = "plain"
    about: str = ""
    more: str = ""
    """Folded text that the reader can open, such as a warning's remedy."""


@dataclass(frozen=True)
class Claim:
    """A sentence that links to its evidence."""

    text: str
    evidence: tuple[str, ...]
    """The titles of a section and, if it has any, of one of its parts."""
    brief: str = ""
    """A short wording for a crowded first page. If it is empty, that page may omit the claim."""
    is_alarm: bool = False


@dataclass(frozen=True)
class Paragraph:
    block: ClassVar[str] = "paragraph"
    about: str
    claims: Sequence[Claim]


@dataclass(frozen=True)
class Terms:
    block: ClassVar[str] = "terms"
    definitions: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Table:
    block: ClassVar[str] = "table"
    name: Sequence[str]
    """The parts of its file name."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    heat_map: bool = False
    """Whether the shaded cells are also drawn as a PDF figure."""
    folded: bool = False
    """Whether the table is collapsed until the reader opens it."""
    conditions_from: int | None = None
    """From this column on, the headings are conditions."""
    for_paper: bool = False
    """Whether the table's files are written even without `report: {tables: all}`."""

    @classmethod
    def of(
        cls, name: Sequence[str], title: str, rows: list[Record], caption: str = "", **style: Any
    ) -> "Table":
        """A table from records. Do not use it if users name the headings: two may be equal."""
        columns = list(rows[0]) if rows else []
        return cls(
            name, title, columns, [[row[c] for c in columns] for row in rows], caption, **style
        )


def numeric_columns(table: Table) -> list[bool]:
    return [
        any(isinstance(row[position], Number) for row in table.rows)
        for position in range(len(table.columns))
    ]


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]+", " ", text)


@dataclass(frozen=True, eq=False)
class Plot:
    block: ClassVar[str] = "figure"
    name: Sequence[str]
    title: str
    draw: Callable[[Canvas], None]
    inches: tuple[float, float]
    caption: str = ""


@dataclass(frozen=True)
class Sound:
    title: str
    flac: bytes
    spectrogram: bytes


@dataclass(frozen=True)
class Sounds:
    block: ClassVar[str] = "sounds"
    by_condition: dict[str, list[Sound]]


Block = Text | Paragraph | Terms | Table | Plot | Sounds


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block] = ()
    sections: "Sequence[Section]" = ()

    def all_blocks(self) -> Iterator[Block]:
        yield from self.blocks
        for section in self.sections:
            yield from section.all_blocks()


def visible_text(block: Block) -> str:
    """What a reader sees of a block without opening anything. Of a plot, only its title."""
    if isinstance(block, Text):
        return f"{'' if block.kind == 'plain' else block.kind} {block.about} {block.text}"
    if isinstance(block, Paragraph):
        return " ".join([block.about, *(claim.text for claim in block.claims)])
    if isinstance(block, Terms):
        return " ".join(f"{term} {text}" for term, text in block.definitions.items())
    if isinstance(block, Table):
        cells = (str(cell) for row in block.rows for cell in row)
        return " ".join([block.title, *block.columns, *cells, block.caption])
    return f"{block.title} {block.caption}" if isinstance(block, Plot) else ""


def listed(items: Sequence[str], separator: str = ", ") -> str:
    last = " and " if separator == ", " else f"{separator}and "
    return f"{separator.join(items[:-1])}{last}{items[-1]}" if len(items) > 1 else "".join(items)


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def shortened(texts: Sequence[str], longest: int) -> list[str]:
    """Each text cut to `longest`, in its middle. Texts that would then look alike stay whole."""
    half = longest // 2
    cut = {text: f"{text[: half - 1]}…{text[-half:]}" for text in texts if len(text) > longest}
    uses = Counter(cut.values())
    return [cut[text] if text in cut and uses[cut[text]] == 1 else text for text in texts]


def split_to_fit(sizes: Sequence[float], room: float, repeated: int = 0) -> list[list[int]]:
    """Cut columns or rows into parts that each fit the room, and return their positions.

    Every part starts with the first `repeated`, and holds at least one more.
    """
    parts = [list(range(repeated))]
    for position in range(repeated, len(sizes)):
        is_full = sum(sizes[at] for at in parts[-1]) + sizes[position] > room
        if is_full and len(parts[-1]) > repeated:
            parts.append(list(range(repeated)))
        parts[-1].append(position)
    return parts


def spread_evenly(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` of the items, in order, with the first and the last among them."""
    if len(items) <= most:
        return list(items)
    return [items[round(step * (len(items) - 1) / max(most - 1, 1))] for step in range(most)]
