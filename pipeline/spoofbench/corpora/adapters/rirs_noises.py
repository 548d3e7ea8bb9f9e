"""RIRS_NOISES: real and simulated impulse responses, and noise that lies in the same folders."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from spoofbench.corpora.corpus import About
from spoofbench.corpora.published import Column, Files, Frame, PublishedBank
from spoofbench.corpora.sources import Archive, openslr

if TYPE_CHECKING:
    from spoofbench.audio.recording import Recording

REAL = "real_rirs_isotropic_noises/[^/]+"
POINT = "pointsource_noises/[^/]+"
SIMULATED = "simulated_rirs/(?:small|medium|large)room/[^/]+/[^/]+"
COUNTS = {"real": 325, "pointsource": 843, "simulated": 60_000}
# The first pattern that matches an id gives its room. The last makes a recording its own room.
ROOMS = (
    r"^simulated_rirs/(\w+/\w+)/",
    r"/RVB2014_type\d_(?:rir|noise)_([a-z]+\d*)",
    r"/RWCP_type\d_(?:rir|noise)_(?:circle|cirline)_([a-z\d]+)",
    r"/(RWCP_type\d)",
    r"/air_type\d_air_(?:binaural|phone)_(?:bt_)?([a-z]+)",
    r"^(.+)",
)


class RirsNoises(PublishedBank):
    about = About(
        "RIRS_NOISES",
        "Apache-2.0",
        "Ko et al., A Study on Data Augmentation of Reverberant Speech for Robust Speech "
        "Recognition, ICASSP 2017, pp. 5220-5224",
    )
    undivided = True
    archives = (
        Archive(
            "rirs_noises.zip",
            openslr(28, "rirs_noises.zip"),
            "md5:e6f48e257286e05de56413b4779d8ffb",
            1_311_166_223,
            holds=rf"(?:{REAL}|{POINT}|{SIMULATED})\.wav$",
        ),
    )

    use: Literal["noise", "impulse_responses"] = Field(
        "noise", description="Which recordings. Default: the benchmark's key that names the corpus."
    )
    simulated: bool = Field(
        False, description="Add the 60,000 simulated responses to the 325 of real rooms."
    )

    def load(self, clip: Mapping[str, Any], max_seconds: float) -> "Recording":
        """Load the first microphone. An array's average is not the response at any real point."""
        from spoofbench.corpora.locations import load_recording

        return load_recording(clip, max_seconds, channel=0)

    def read(self, members: Files) -> Frame:
        wants_noise = self.use == "noise"
        if wants_noise:
            folders, used = [REAL, POINT], ["pointsource"]
        elif self.simulated:
            folders, used = [REAL, SIMULATED], ["real", "simulated"]
        else:
            folders, used = [REAL], ["real"]
        files = members.without_protocol(rf"(?P<key>{'|'.join(folders)})\.wav$")
        is_noise = files["id"].str.contains("^pointsource|/[^/]*_noise_")
        files = files[is_noise == wants_noise]
        ids = files["id"]
        folder = ids.str.extract("^([a-z]+)")[0]
        self.compare_counts(members, folder, {name: COUNTS[name] for name in used})
        if wants_noise:
            category = folder.replace("real", "isotropic")
        else:
            category = ids.str.extract("/([^/_]+)")[0].str.lower()
        return files.assign(category=category, group=self.rooms(ids))

    @staticmethod
    def rooms(ids: Column) -> Column:
        rooms = ids.str.extract(ROOMS[0])[0]
        for pattern in ROOMS[1:]:
            rooms = rooms.fillna(ids.str.extract(pattern)[0])
        return rooms
