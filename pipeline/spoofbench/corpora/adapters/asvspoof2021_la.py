"""ASVspoof 2021, logical access: the 2019 attacks, sent through telephone systems."""

from spoofbench.corpora.adapters.asvspoof2021 import CITATION, Asvspoof2021, key_archives
from spoofbench.corpora.corpus import About, ArenaSet, Repacked
from spoofbench.corpora.published import Files, Frame
from spoofbench.corpora.sources import Archive, zenodo

COLUMNS = ("speaker", "id", "codec", "transmission", "attack", "label", "trim", "subset")
COUNTS = {"eval": (14_816, 133_360), "progress": (1_676, 14_788), "hidden": (1_960, 14_966)}
# The pattern includes the folder, since the 2019 corpus has ids of the same form.
AUDIO = r"ASVspoof2021_LA_eval/flac/(?P<key>[^/]+)\.flac$"


class Asvspoof2021La(Asvspoof2021):
    about = About("ASVspoof 2021 LA", "ODC-By 1.0", CITATION)
    arena = ArenaSet("asvspoof_2021_la", 14_816, 133_360)
    repacked = Repacked("ASVspoof2021_LA", 181_566, "dc119733697c946fcd17fe7c1541d7f26b4bbe07")
    shares_recordings = ("asvspoof2019_la", "test")
    archives = (
        Archive(
            "ASVspoof2021_LA_eval.tar.gz",
            zenodo(4837263, "ASVspoof2021_LA_eval.tar.gz"),
            "md5:2abee34d8b0b91159555fc4f016e4562",
            7_763_666_128,
            holds=r"ASVspoof2021_LA_eval/flac/.*\.flac$",
        ),
        *key_archives("LA", "f052cc2ed276745afa3b5198665d3b26", 0),
    )
    track = "LA"
    key_columns = COLUMNS
    counts = COUNTS

    def read(self, members: Files) -> Frame:
        keys = self.read_keys(members).assign(language="en")
        # In a manifest "-" would mean that the route is not known.
        keys["transmission"] = keys["transmission"].replace("-", "none")
        audio = members.find(AUDIO)
        members.count_extras(keys["id"], audio)
        return members.with_audio(self.chosen(keys), audio, self.max_missing)
