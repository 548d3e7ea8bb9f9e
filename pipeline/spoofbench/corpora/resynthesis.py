"""Corpora whose fakes are real speech that went through a vocoder or a codec."""

from typing import Literal

from pydantic import Field

from spoofbench.base.schema import BONAFIDE, SPOOF, UNKNOWN
from spoofbench.corpora.published import Files, Frame, PublishedSpeech

# The value of the column `resynthesis` for a clip that is not a copy of real speech.
NOT_RESYNTHESISED = "none"


class WithResynthesis(PublishedSpeech):
    resynthesised: Literal["spoof", "bonafide"] = Field(
        "spoof", description="The label of real speech that a vocoder or codec has rebuilt."
    )

    def relabelled(self, members: Files, clips: Frame) -> Frame:
        """`clips` have the publisher's labels, and their vocoder or codec as `resynthesis`."""
        if self.resynthesised == SPOOF:
            return clips
        copies = clips["resynthesis"] != NOT_RESYNTHESISED
        clips = clips.assign(
            label=clips["label"].mask(copies, BONAFIDE),
            attack=clips["attack"].mask(copies, UNKNOWN),
        )
        has_spoofs = (clips["label"] == SPOOF).any()
        no_eer = "" if has_spoofs else " No spoof is left, so there is no EER."
        members.notes.append(
            f"Warning: {copies.sum():,} resynthesised clips count as bona fide, by the setting "
            f"'resynthesised'. The publisher calls them spoofs.{no_eer}"
        )
        return clips
