import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.adapters.folder import Folder


def listed(root, names, **settings):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return Folder(kind="folder", path=str(root), **settings).list_clips([])


def test_ids_are_relative_paths_and_litter_is_ignored(tmp_path):
    names = ["Real/a.WAV", "fake/a.wav", "fake/x/a.b.mp3", "fake/._a.wav", ".DS_Store", "README"]
    listing = listed(tmp_path, names)
    assert list(listing.clips.id) == ["Real/a", "fake/a", "fake/x/a.b"]
    assert list(listing.clips.label) == ["bonafide", "spoof", "spoof"]
    assert "README" in listing.notes[0]


def test_levels_can_name_other_columns(tmp_path):
    clips = listed(
        tmp_path, ["val/ann/a.wav"], columns=["split", "speaker"], label="bonafide"
    ).clips
    assert clips[["split", "speaker", "label"]].to_numpy().tolist() == [["dev", "ann", "bonafide"]]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["real/a.wav", "real/a.flac"], "id of both"),
        (["tts/a.wav"], "'tts' is not a known label"),
        (["a.wav", "real/b.wav"], "a.wav must be in subfolders"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, names, message):
    with pytest.raises(SpoofbenchError, match=message):
        listed(tmp_path, names)
