"""Put the first page together, and shorten it until it can be read in a minute."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from spoofbench.config.scoring import Scoring
from spoofbench.report.blocks import (
    Block,
    Claim,
    Paragraph,
    Table,
    Text,
    counted,
    listed,
    visible_text,
)
from spoofbench.report.doubts import TOPICS, Doubt, doubts_of
from spoofbench.report.first_page import comparison
from spoofbench.report.first_page.claims import Findings
from spoofbench.report.first_page.limits import limits, thresholds
from spoofbench.report.first_page.overview import Subject, errors_plot, errors_table
from spoofbench.report.first_page.wording import with_brackets
from spoofbench.report.results import BenchmarkResults, System
from spoofbench.report.sections import titles
from spoofbench.report.sections.data_sheet import splits_table
from spoofbench.report.sections.leaderboard import Leaderboard
from spoofbench.report.terms import terms_in

MOST_WORDS = 399
# The words in the links to the files of the table and the plot.
LINK_WORDS = 4
MOST_SUBJECTS = 8
# Warnings on these topics invalidate the figures, so they are shown first.
VOIDING = ("synthetic", "overlap", "heard", "polarity")


class Room(NamedTuple):
    """Limits on what the first page shows."""

    is_brief: bool = False
    warnings: int = 4
    plot_rows: int = 7
    with_worst: bool = True
    subjects: int = MOST_SUBJECTS


# Limits from the fullest page to the shortest. Table rows are cut early, as sentences repeat them.
ROOMS = (
    Room(),
    Room(warnings=2, plot_rows=5),
    Room(warnings=2, plot_rows=5, with_worst=False),
    Room(warnings=1, plot_rows=4, with_worst=False),
    Room(is_brief=True, warnings=3, plot_rows=5),
    Room(is_brief=True, warnings=3, plot_rows=3),
    Room(is_brief=True, warnings=3, plot_rows=5, with_worst=False),
    Room(is_brief=True, warnings=2, plot_rows=4, with_worst=False),
    *(Room(True, 1, 3, False, subjects) for subjects in range(MOST_SUBJECTS, -1, -1)),
)


def _on_benchmark(results: BenchmarkResults, system: System) -> str:
    return f"{with_brackets(system.label)} on {results.benchmark.name}"


def word_count(blocks: Sequence[Block], *texts: str) -> int:
    """The number of space-separated items, including numbers and percent signs."""
    return len(" ".join([*map(visible_text, blocks), *texts]).split())


@dataclass(frozen=True)
class FirstPage:
    every: Sequence[BenchmarkResults]
    board: Leaderboard
    scoring: Scoring

    @property
    def title(self) -> str:
        kind = "Robustness report" if self.subjects else "Data sheet"
        names = [results.benchmark.name for results in self.every]
        return f"{kind}: {', '.join(names) if len(names) < 4 else f'{len(names)} benchmarks'}"

    @cached_property
    def subjects(self) -> list[Subject]:
        """One model per detector and benchmark, by preference the one trained on that benchmark."""
        pairs = [
            (results, system)
            for results in self.every
            for system in results.systems
            if next(s for s in results.systems if s.detector is system.detector) is system
        ]
        names = [system.detector.name for _, system in pairs]
        is_shared = len(set(names)) < len(names)
        return [(_on_benchmark(r, s) if is_shared else s.label, r, s) for r, s in pairs]

    @cached_property
    def doubts(self) -> list[Doubt]:
        return doubts_of(self.every)

    @cached_property
    def _claims(self) -> dict[str, list[Claim]]:
        """The claims about each model, by the name that the page gives it."""
        names = {id(system): name for name, _, system in self.subjects}
        return {
            names.get(id(system), _on_benchmark(results, system)): (
                Findings(results, system, self.scoring).claims()
            )
            for results in self.every
            for system in results.systems
        }

    def _shown_subjects(self, room: Room) -> list[Subject]:
        """The subjects that fit. Each detector's benchmark with the most alarms has priority."""
        by_alarms = sorted(
            self.subjects, key=lambda each: -sum(c.is_alarm for c in self._claims[each[0]])
        )
        firsts = {system.label: name for name, _, system in reversed(by_alarms)}
        ranked = sorted(by_alarms, key=lambda each: each[0] not in firsts.values())
        chosen = {name for name, _, _ in ranked[: room.subjects]}
        return [subject for subject in self.subjects if subject[0] in chosen]

    def _about(self, heading: str, results: BenchmarkResults) -> str:
        return f"{heading}, {results.benchmark.name}" if len(self.every) > 1 else heading

    def _paragraphs(
        self, names: Sequence[str], every: Sequence[BenchmarkResults]
    ) -> list[Paragraph]:
        found = []
        if self.board.is_across_benchmarks:
            is_fixed = any(results.holds_speakers_fixed for results in self.every)
            claims = list(comparison.best_over_benchmarks(self.board, is_fixed))
            found.append(Paragraph("Overall", claims))
        own = {name: list(self._claims[name]) for name in names}
        last = []
        for results in every:
            baseline = list(comparison.against_shortcuts(results))
            if len(results.systems) == 1:
                name = next(name for name, of, _ in self.subjects if of is results)
                own.get(name, []).extend(baseline)
            else:
                claims = [*comparison.which_is_better(results), *baseline]
                heading = "Which is better" if results.systems else "Shortcuts"
                found.append(Paragraph(self._about(heading, results), claims))
            claims = [*limits(results), *thresholds(results, self.scoring)]
            last.append(Paragraph(self._about("Limits", results), claims))
        found += (Paragraph(name, claims) for name, claims in own.items())
        return [paragraph for paragraph in (*found, *last) if paragraph.claims]

    @cached_property
    def whole(self) -> list[Paragraph]:
        """Every sentence, at full length."""
        return self._paragraphs(list(self._claims), self.every)

    def sentences(self, room: Room) -> list[Paragraph]:
        subjects = self._shown_subjects(room)
        every = [r for r in self.every if any(r is results for _, results, _ in subjects)]
        if not self.subjects:
            every = list(self.every[: room.subjects])
        found = self._paragraphs([name for name, _, _ in subjects], every)
        if room.is_brief:
            found = [_briefly(paragraph) for paragraph in found]
        return [paragraph for paragraph in found if paragraph.claims]

    def omissions(self, room: Room) -> str:
        """The results and the rows of the table that do not fit, in words."""
        rest = len(self._claims) - len(self._shown_subjects(room))
        parts = [counted(rest, "more result")] if rest else []
        if not room.with_worst and (table := self._whole_table) and "Speech" in table.columns:
            parts.append("the worst and laundered errors")
        return listed(parts)

    @cached_property
    def _whole_table(self) -> Table | None:
        return errors_table(self.subjects, with_worst=True)

    def _pointers(self, room: Room) -> Iterator[Claim]:
        if rest := self.doubts[room.warnings :]:
            topics = [*dict.fromkeys(TOPICS[each.topic] for each in rest if each.topic in TOPICS)]
            about = f", {'such as ' if rest[1:] else ''}on {listed(topics[:2])}" if topics else ""
            yield Claim(f"{counted(len(rest), 'more warning')}{about}.", (titles.WARNINGS,))
        if omissions := self.omissions(room):
            yield Claim(f"Not shown: {omissions}.", (titles.SUMMARY,))
        elif self.sentences(room) != self.whole:
            yield Claim("All findings.", (titles.SUMMARY,))

    def _blocks(self, room: Room) -> tuple[list[Block], str]:
        """The page, and the words that are drawn in its plot."""
        doubts, subjects = self.doubts[: room.warnings], self._shown_subjects(room)
        shown = [(each.topic in VOIDING, each.shown(len(self.every) > 1)) for each in doubts]
        blocks: list[Block] = [text for is_first, text in shown if is_first]
        if not self.subjects:
            blocks.append(Text("No detector was scored, so this report is a data sheet."))
        blocks += [*self.sentences(room), *(text for is_first, text in shown if not is_first)]
        if pointers := list(self._pointers(room)):
            blocks.append(Paragraph("", pointers))
        table = errors_table(subjects, room.with_worst)
        blocks.append(table or splits_table(self.every, max(room.subjects, 1)))
        plots, drawn = errors_plot(subjects, room.plot_rows)
        blocks += plots
        return [*blocks, *terms_in([*blocks, Text(drawn)])], drawn

    @cached_property
    def room(self) -> Room:
        def fits(room: Room) -> bool:
            blocks, drawn = self._blocks(room)
            return word_count(blocks, drawn, self.title) + LINK_WORDS <= MOST_WORDS

        return next(filter(fits, ROOMS), ROOMS[-1])

    @property
    def blocks(self) -> list[Block]:
        return self._blocks(self.room)[0]

    @property
    def further_warnings(self) -> list[Text]:
        texts = (doubt.shown() for doubt in self.doubts[self.room.warnings :])
        return [replace(text, text=f"{text.text} {text.more}".strip(), more="") for text in texts]

    @property
    def left_out(self) -> Iterator[Block]:
        """The sentences and the table in full, if the first page shortens them."""
        if self.sentences(self.room) != self.whole:
            yield from self.whole
        if not self.room.with_worst and self._whole_table:
            yield self._whole_table


def _briefly(paragraph: Paragraph) -> Paragraph:
    claims = [replace(claim, text=claim.brief) for claim in paragraph.claims if claim.brief]
    return replace(paragraph, claims=claims or paragraph.claims[:1])
