"""One spliced clip from a template and the clips of its split."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

import numpy as np

from spoofbench.audio.pcm import Pcm
from spoofbench.base import seeds
from spoofbench.base.schema import BONAFIDE, HUMAN, SPEECH_CLASSES, SPOOF, UNKNOWN
from spoofbench.clips.hybrids.splice import Piece, join, quiet_offset
from spoofbench.clips.hybrids.template import Template, draw_template
from spoofbench.config.clips import Hybrids
from spoofbench.store.donors import Donor, Ring, draw_point

Row = Mapping[str, Any]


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
        for donor in donors.values():
            clip = clips[donor.id]
            groups[clip["class_id"], None].append(donor)
            groups[clip["class_id"], clip["speaker"]].append(donor)
        self.rings = defaultdict(
            lambda: Ring([]), {key: Ring(group) for key, group in groups.items()}
        )

    def compose(self, clip_id: str, host: Row, is_control: bool) -> tuple[dict[str, Any], Pcm]:
        rng = seeds.generator(self.seed, clip_id, "splice")
        template = draw_template(self.hybrids, self.sample_rate, rng)
        if is_control and not self.hybrids.splice_controls:
            template = Template([host["class_id"]], [sum(template.lengths)], replaces=False)
        elif is_control:
            template = replace(template, class_ids=[host["class_id"]] * len(template.lengths))
        donors, pieces = (self._replace if template.replaces else self._chain)(template, host, rng)
        samples, gains = join(pieces, self.half_fade, self.hybrids.level_dbfs, self.sample_rate)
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
        attacks = sorted({clip["attack"] for clip in sources if clip["class_id"] != HUMAN})
        row = {
            **sources[0],
            "id": clip_id,
            "label": SPOOF if attacks else BONAFIDE,
            "attack": "+".join(attacks) or UNKNOWN,
            "pattern": "+".join(SPEECH_CLASSES[class_id] for class_id in template.class_ids),
            "one_speaker": len({clip["speaker"] for clip in sources}) == 1,
            "segments": segments,
            "gain": 1.0,
        }
        return row, samples

    def _chain(
        self, template: Template, host: Row, rng: np.random.Generator
    ) -> tuple[list[Donor], list[Piece]]:
        donors: list[Donor] = []
        pieces = []
        for class_id, length in zip(template.class_ids, template.lengths, strict=True):
            donors.append(self._choose(class_id, length, host, donors, rng))
            pieces.append(self._cut(donors[-1], length, [0, length], rng))
        return donors, pieces

    def _replace(
        self, template: Template, host: Row, rng: np.random.Generator
    ) -> tuple[list[Donor], list[Piece]]:
        before, stretch, after = template.lengths
        total = sum(template.lengths)
        carrier = self._choose(template.class_ids[0], total, host, [], rng)
        whole = self._cut(carrier, total, [before, before + stretch], rng)
        filler = self._choose(template.class_ids[1], stretch, host, [carrier], rng)
        pieces = [
            replace(whole, length=before),
            self._cut(filler, stretch, [0, stretch], rng),
            replace(whole, offset=whole.offset + before + stretch, length=after),
        ]
        return [carrier, filler, carrier], pieces

    def _cut(self, donor: Donor, length: int, cuts: list[int], rng: np.random.Generator) -> Piece:
        source = donor.read()
        offset = quiet_offset(source, length, cuts, self.half_fade, self.sample_rate, rng)
        return Piece(source, offset, length, (offset, offset + length))

    def _choose(
        self, class_id: int, length: int, host: Row, used: list[Donor], rng: np.random.Generator
    ) -> Donor:
        """The host if it fits, else a clip by the same speaker, else any clip of the class."""
        point = draw_point(rng)
        host_first = [self.donors[host["id"]]] if host["class_id"] == class_id else []
        speaker = self.clips[used[0].id]["speaker"] if used else host["speaker"]
        if speaker != host["speaker"]:
            host_first = []
        # Avoid a used clip's vocoded copies too: repeated words would mark hybrids, as controls
        # draw from one class and never repeat any.
        heard = {self.clips[donor.id]["_original"] for donor in used}
        for avoided in (heard, set()):
            rings = (self.rings[class_id, group].walk(point) for group in (speaker, None))
            for donor in chain(host_first, *rings):
                long_enough = donor.num_samples >= length + 2 * self.half_fade
                if long_enough and self.clips[donor.id]["_original"] not in avoided:
                    return donor
        raise ValueError(
            f"there is no {SPEECH_CLASSES[class_id]} clip of {length / self.sample_rate:.2f} s or "
            "more. Lower 'seconds' under 'hybrids', or list only patterns whose classes it has"
        )
