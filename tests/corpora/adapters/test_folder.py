import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.adapters.folder import BankFolder, Folder


def touch_all(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(root, names, **settings):
    touch_all(root, names)
    return Folder(kind="folder", path=str(root), **settings).list_clips([])


def test_ids_are_relative_paths_and_litter_is_ignored(tmp_path):
    names = ["Real/a.WAV", "fake/a.wav", "fake/x/a.b.mp3", "fake/._a.wav", ".DS_Store", "README"]
    listing = listed(tmp_path, names)
    assert list(listing.clips.id) == ["Real/a", "fake/a", "fake/x/a.b"]
    assert list(listing.clips.label) == ["bonafide", "spoof", "spoof"]
    assert "README" in listing.notes[0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [(["label"], "subfolders for several splits"), (["label", "split"], "the split is 'eval'")],
)
def test_eval_is_not_pooled_with_test(tmp_path, columns, message):
    with pytest.raises(SpoofbenchError, match=message):
        listed(tmp_path, ["real/eval/a.wav", "real/test/b.wav"], columns=columns)


def test_eval_noise_is_not_pooled_with_test_noise(tmp_path):
    bank = BankFolder(kind="folder", path=str(tmp_path))
    touch_all(tmp_path, ["train/a.wav", "noise_eval/b.wav"])
    assert list(bank.list_clips([]).clips.pool) == ["test", "train"]
    touch_all(tmp_path, ["test/c.wav"])
    with pytest.raises(SpoofbenchError, match="has eval and test folders"):
        bank.list_clips([])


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
        (["fake/real/a.wav", "fake/fake/b.wav"], "fake/real are called both"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, names, message):
    with pytest.raises(SpoofbenchError, match=message):
        listed(tmp_path, names)


def test_subfolders_that_divide_a_class_are_reported_until_their_level_is_named(tmp_path):
    names = ["real/a.wav", "fake/xtts/b.wav", "fake/bark/c.wav"]
    (note,) = listed(tmp_path, names).notes
    assert note.startswith("Warning: the subfolders bark, xtts") and "[label, attack]" in note
    named = listed(tmp_path, [], columns=["label", "attack"])
    assert list(named.clips.attack) == ["bark", "xtts", "-"] and not named.notes
    with pytest.raises(SpoofbenchError, match="name the label and attack and speaker"):
        listed(tmp_path, [], columns=["label", "attack", "speaker"])
    assert not listed(tmp_path / "other", ["real/real/a.wav", "fake/wavs/b.wav"]).notes


def test_videos_are_clips_unless_their_sound_lies_beside_them(tmp_path):
    (tmp_path / "real").mkdir()
    for name in ("a.mov", "b.MKV", "c.3gp", "d.mov", "d.mp4", "d.wav"):
        (tmp_path / "real" / name).touch()
    listing = Folder(kind="folder", path=str(tmp_path)).list_clips([])
    assert [file[-5:] for file in listing.clips["_file"]] == ["a.mov", "b.MKV", "c.3gp", "d.wav"]
    assert "real/d.mov" in listing.notes[0]


def bank_of(root, names, divide):
    touch_all(root, names)
    return BankFolder(kind="folder", path=str(root), divide=divide)


OWN_POOLS = ["Test/rain/a.wav", "dev/b.wav", "train/fan/c.wav"]


@pytest.mark.parametrize(
    ("names", "divide", "resolved", "categories", "pools"),
    [
        (OWN_POOLS, "official", "official", "rain other fan", "test train train"),
        (OWN_POOLS, "auto", "official", "rain other fan", "test train train"),
        (OWN_POOLS, "hash", "hash", "Test dev train", ""),
        (OWN_POOLS, "shared", "shared", "Test dev train", ""),
        (
            ["noise_test/a.wav", "noise_train/b.wav"],
            "auto",
            "official",
            "other other",
            "test train",
        ),
        (["fan/test/a.wav", "fan/train/b.wav"], "official", "official", "fan fan", "test train"),
        (["a.wav", "rain/b.wav", "train/c.wav"], "official", "hash", "other rain train", ""),
        (["rain/b.wav", "train/c.wav"], "auto", "auto", "rain train", ""),
    ],
)
def test_a_banks_own_folders_are_its_pools(tmp_path, names, divide, resolved, categories, pools):
    bank = bank_of(tmp_path, names, divide)
    assert bank.resolved().divide == resolved
    for each in (bank, bank.resolved()):
        clips = each.list_clips([]).clips.sort_values("id")
        assert list(clips["category"]) == categories.split()
        assert list(clips.get("pool", [])) == pools.split()


def test_a_recording_beside_the_pools_is_refused(tmp_path):
    bank = bank_of(tmp_path, [*OWN_POOLS, "more/d.wav"], "official")
    with pytest.raises(SpoofbenchError, match=r"more/d\.wav are in neither"):
        bank.resolved()


def test_training_clips_in_deeper_subfolders_are_not_tested_on(tmp_path):
    names = ["real/tts/Train/a.wav", "real/tts/test/b.wav", "fake/tts/test/c.wav"]
    with pytest.raises(SpoofbenchError, match=r"Set 'columns: \[label, level_2, split\]'"):
        listed(tmp_path, names)
    for last, splits in (("split", ["test", "train", "test"]), ("subset", ["test"] * 3)):
        assert list(listed(tmp_path, [], columns=["label", "level_2", last]).clips.split) == splits
