"""In-the-Wild: public figures, real and faked. One test split, with no attack names."""

from spoofbench.corpora.corpus import About, ArenaSet, Repacked
from spoofbench.corpora.published import Files, Frame, PublishedSpeech
from spoofbench.corpora.sources import Archive

REVISION = "eee168f92c367f8c82ff2cf42b6f61e362fd6211"
FOLDER = "release_in_the_wild"


class InTheWild(PublishedSpeech):
    about = About(
        "In-the-Wild",
        "unclear (CC BY-SA 4.0, Apache-2.0 or CC BY-NC 4.0); do not redistribute",
        "Müller et al., Does Audio Deepfake Detection Generalize?, Interspeech 2022",
        may_share=False,
    )
    arena = ArenaSet("in_the_wild", 19_963, 11_816)
    repacked = Repacked("InTheWild", 31_779, "a957f2582802cdb5964e118818c2e46b3d61aa35")
    archives = (
        Archive(
            f"{FOLDER}.zip",
            (
                "https://huggingface.co/datasets/mueller91/In-The-Wild/resolve/"
                f"{REVISION}/{FOLDER}.zip",
                "https://owncloud.fraunhofer.de/index.php/s/JZgXh0JEAF0elxa/download",
            ),
            "sha256:46665f30a6758b45642c659c7e0e80da2ba3d121b064716824a56a010ddf9e1a",
            8_161_489_023,
            holds=rf"{FOLDER}/(?:[^/]+\.wav|meta\.csv)$",
        ),
    )
    typical_seconds = 4.3
    language = "en"

    def read_split(self, members: Files, split: str) -> Frame:
        from spoofbench.corpora.protocol import checked, parse_csv

        text, name = members.text(f"{FOLDER}/meta.csv")
        clips = parse_csv(text, name, ("file", "speaker", "label"))
        clips["id"] = clips.pop("file").str.removesuffix(".wav")
        return checked(clips, name)

    def audio_pattern(self) -> str:
        return rf"{FOLDER}/(?P<key>[^/]+)\.wav$"
