"""Composes one spliced clip from a template and the clips of its split."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, chain, compress
from typing import Any

import numpy as np

from spoofbench.audio.pcm import Pcm, frame_length
from spoofbench.base import seeds
from spoofbench.base.schema import BONAFIDE, HUMAN, RESAMPLING_UNIT, SPEECH_CLASSES, SPOOF
from spoofbench.clips.hybrids.splice import Piece, at_whole_level, join, quiet_offset
from spoofbench.clips.hybrids.template import Template, draw_template
from spoofbench.clips.segments import attack_of, class_of
from spoofbench.config.clips import Hybrids
from spoofbench.store.donors import Donor, Ring, draw_point

Row = Mapping[str, Any]
Changes = list[bool] | None
"""For a matched control: whether each of its sources should have a new voice."""
# A bootstrap interval over speakers needs at least this many.
FEWEST_SPEAKERS = 5


class Composer:
    def __init__(
        self,
        clips: Mapping[str, Row],
        donors: Mapping[str, Donor],
        hybrids: Hybrids,
        sample_rate: int,
        seed: int,
    ) -> None:
        self.clips, self.donors = clips, donors
        self.hybrids, self.sample_rate, self.seed = hybrids, sample_rate, seed
        self.half_fade = round(hybrids.fade_ms / 2000 * sample_rate)
        groups: dict[tuple[int, str | None], list[Donor]] = defaultdict(list)
        self.speakers: dict[int, set[str]] = defaultdict(set)
        self.voices: dict[int, set[str]] = defaultdict(set)
        for donor in donors.values():
            clip = clips[donor.id]
            self.speakers[clip["class_id"]].add(clip["speaker"])
            self.voices[clip["class_id"]].add(clip["_voice"])
            groups[clip["class_id"], None].append(donor)
            groups[clip["class_id"], clip["speaker"]].append(donor)
        self.rings = defaultdict(
            lambda: Ring([]), {key: Ring(group) for key, group in groups.items()}
        )

    def compose(self, clip_id: str, host: Row, is_control: bool) -> tuple[dict[str, Any], Pcm]:
        rng = seeds.generator(self.seed, clip_id, "splice")
        template = draw_template(self.hybrids, self.sample_rate, rng)
        changes = None
        if is_control and not self.hybrids.splice_controls:
            template = Template([host["class_id"]], [sum(template.lengths)], replaces=False)
        elif is_control:
            if self.hybrids.control_speakers == "matched":
                changes = self._speaker_changes(template, host, clip_id)
            template = replace(template, class_ids=[host["class_id"]] * len(template.lengths))
        cut_pieces = self._replace if template.replaces else self._chain
        donors, pieces = cut_pieces(template, host, rng, changes)
        samples, gains = join(pieces, self.half_fade, self.hybrids.level_dbfs, self.sample_rate)
        if self.hybrids.whole_level:
            samples, gains = at_whole_level(samples, gains, self.hybrids.level_dbfs)
        segments = [
            {
                "start": end - piece.length,
                "end": end,
                "class_id": self.clips[donor.id]["class_id"],
                "source_id": donor.id,
                "source_offset": piece.offset,
                "gain": gain,
            }
            for end, piece, donor, gain in zip(
                accumulate(template.lengths), pieces, donors, gains, strict=True
            )
        ]
        sources = [self.clips[donor.id] for donor in donors]
        row = {
            **sources[0],
            "id": clip_id,
            "label": BONAFIDE if class_of(segments) == HUMAN else SPOOF,
            "attack": attack_of(segments, {clip["id"]: clip["attack"] for clip in sources}),
            "pattern": "+".join(SPEECH_CLASSES[class_id] for class_id in template.class_ids),
            "one_speaker": len(set(map(self._voice, donors))) == 1,
            RESAMPLING_UNIT: self._unit(sources),
            "segments": segments,
            "gain": 1.0,
        }
        return row, samples

    def _voice(self, donor: Donor) -> str:
        return self.clips[donor.id]["_voice"]

    def _unit(self, sources: list[Row]) -> str:
        """What the bootstrap resamples: the speaker or, with few voices, the recording."""
        clip = next((clip for clip in sources if clip["class_id"] == HUMAN), sources[0])
        is_sample = len(self.speakers[clip["class_id"]]) >= FEWEST_SPEAKERS
        return clip["speaker"] if is_sample or clip["class_id"] == HUMAN else clip["_original"]

    def _speaker_changes(self, hybrid: Template, host: Row, clip_id: str) -> list[bool]:
        """Whether each source of a hybrid of this shape would bring a new voice."""
        rng = seeds.generator(self.seed, clip_id, "speaker changes")
        donors: list[Donor] = []
        for class_id, length in _needs(hybrid):
            donors.append(self._choose(class_id, length, host, donors, rng))
        voices = list(map(self._voice, donors))
        return [voice not in voices[:place] for place, voice in enumerate(voices)]

    def _chain(
        self, template: Template, host: Row, rng: np.random.Generator, changes: Changes
    ) -> tuple[list[Donor], list[Piece]]:
        donors: list[Donor] = []
        pieces = []
        for place, (class_id, length) in enumerate(_needs(template)):
            donors.append(self._choose(class_id, length, host, donors, rng, changes))
            ends = place == 0, place == len(template.lengths) - 1
            pieces.append(self._cut(donors[-1], length, [0, length], rng, ends))
        return donors, pieces

    def _replace(
        self, template: Template, host: Row, rng: np.random.Generator, changes: Changes
    ) -> tuple[list[Donor], list[Piece]]:
        before, stretch, after = template.lengths
        total = sum(template.lengths)
        carrier = self._choose(template.class_ids[0], total, host, [], rng)
        whole = self._cut(carrier, total, [before, before + stretch], rng, (True, True))
        filler = self._choose(template.class_ids[1], stretch, host, [carrier], rng, changes)
        pieces = [
            replace(whole, length=before),
            self._cut(filler, stretch, [0, stretch], rng, (False, False)),
            replace(whole, offset=whole.offset + before + stretch, length=after),
        ]
        return [carrier, filler, carrier], pieces

    def _cut(
        self,
        donor: Donor,
        length: int,
        cuts: list[int],
        rng: np.random.Generator,
        ends: tuple[bool, bool],
    ) -> Piece:
        """Cut a piece from `donor`. `ends` says whether it starts, and ends, the whole clip."""
        source, sounding = donor.read(), []
        if self.hybrids.ends == "speech":
            cuts = [cut for cut in cuts if cut not in compress((0, length), ends)]
            sounding = list(compress((0, max(length - frame_length(self.sample_rate), 0)), ends))
        offset = quiet_offset(source, length, cuts, self.half_fade, self.sample_rate, rng, sounding)
        return Piece(source, offset, length, (offset, offset + length))

    def _choose(
        self,
        class_id: int,
        length: int,
        host: Row,
        used: list[Donor],
        rng: np.random.Generator,
        changes: Changes = None,
    ) -> Donor:
        """The host if it fits, else a clip by the same speaker, else any clip of the class."""
        point = draw_point(rng)
        speaker = self.clips[used[0].id]["speaker"] if used else host["speaker"]
        host_fits = host["class_id"] == class_id and host["speaker"] == speaker
        host_first = [self.donors[host["id"]]] if host_fits else []
        # Avoid a used clip's vocoded copies too: repeated words would mark hybrids, as controls
        # draw from one class and never repeat any.
        heard = {self.clips[donor.id]["_original"] for donor in used}
        voices = present = self.voices[class_id]
        if changes and used:
            spoken = set(map(self._voice, used))
            voices = (present - spoken if changes[len(used)] else spoken) or present
        for allowed, avoided in ((voices, heard), (present, heard), (present, set())):
            rings = (self.rings[class_id, group].walk(point) for group in (speaker, None))
            for donor in chain(host_first, *rings):
                long_enough = donor.num_samples >= length + 2 * self.half_fade
                is_new = self.clips[donor.id]["_original"] not in avoided
                if long_enough and is_new and self._voice(donor) in allowed:
                    return donor
        name = SPEECH_CLASSES[class_id]
        raise ValueError(
            f"there is no {name} clip of {length / self.sample_rate:.2f} s or more. Lower "
            "'seconds' under 'hybrids', or list only patterns whose classes it has"
        )


def _needs(template: Template) -> list[tuple[int, int]]:
    """The class of each source, and the number of samples that it must have."""
    class_ids, lengths = template.class_ids, template.lengths
    if template.replaces:
        return [(class_ids[0], sum(lengths)), (class_ids[1], lengths[1])]
    return list(zip(class_ids, lengths, strict=True))
