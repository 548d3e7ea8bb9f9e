"""What is particular to Speech DF Arena's further sets, and to MLAAD."""

import zipfile
from pathlib import PurePosixPath

import pandas as pd
import pytest
from pydantic import ValidationError

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.registry import SPEECH
from spoofbench.corpora.locations import read_bytes
from support import miniatures_arena as miniatures
from support.miniatures_packing import Miniature, corpus_of, listing_of, write_files, zip_of
from support.server import serving

pytestmark = pytest.mark.usefixtures("workdir")


def stand_ins(kind, paths):
    """The publisher's name for each of the Arena's paths, and the files that the Arena omits."""
    if kind == "fake_or_real":
        fake = "for-norm/testing/fake/file{}.wav_16k.wav_norm.wav_mono.wav_silence.wav"
        names = {path: path[path.index("for-norm") :] for path in paths}
        return names, sorted({fake.format(n) for n in range(1, 2372)} - set(names.values()))[1:]
    if kind == "sonar":
        names = {p: p[p.index("SONAR_dataset") :].replace("OpenAI_fixed", "OpenAI") for p in paths}
        return names, [f"SONAR_dataset/seedtts_testset/{n}.wav" for n in range(600)]
    if kind == "in_the_wild":
        return {path: f"release_in_the_wild/{PurePosixPath(path).name}" for path in paths}, []
    systems = {suffix: system for system, suffix in miniatures.DFADD_SUFFIXES.items()}
    stems = {path: PurePosixPath(path).stem for path in paths}
    names = {
        path: f"DATASET_{systems[stem[8:]]}/test/{stem}.{'flac' if stem[8:] else 'wav'}"
        for path, stem in stems.items()
    }
    return names, ["DATASET_GradTTS/valid/p226_001_GradTTS.flac"]


@pytest.mark.parametrize("kind", ["fake_or_real", "sonar", "dfadd", "in_the_wild"])
def test_the_clips_and_labels_are_exactly_the_arenas(kind, workdir, real_data):
    known = SPEECH.load(kind).arena
    arena = pd.read_csv(real_data / "arena" / f"{known.name}.csv", index_col="file_name")
    names, omitted = stand_ins(kind, arena.index)
    members = {name: path.encode() for path, name in names.items()} | dict.fromkeys(omitted, b"")
    if kind == "in_the_wild":
        words = arena["label"].replace("bonafide", "bona-fide")
        rows = "".join(f"{PurePosixPath(path).name},A,{word}\n" for path, word in words.items())
        members["release_in_the_wild/meta.csv"] = f"file,speaker,label\n{rows}".encode()
    settings = {"splits": "test"} | ({"selection": "arena"} if kind == "fake_or_real" else {})
    mini = Miniature(kind)
    for source in corpus_of({"kind": kind, "path": ".", **settings}).sources():
        top = source.name.partition(".")[0]
        held = {name: data for name, data in members.items() if name.startswith(top)}
        mini.published[source.name] = zip_of(held, zipfile.ZIP_STORED)
        if source.protocols:
            mini.published[source.name] = (real_data / "arena" / source.name).read_bytes()
    listing = listing_of(mini.block(path=write_files(workdir / "c", mini.published), **settings))
    ours = {read_bytes(row).decode(): row["label"] for row in listing.clips.to_dict("records")}
    assert len(ours) == len(listing.clips)
    assert ours == arena["label"].to_dict()
    assert not any("Warning" in note for note in listing.notes)
    assert arena["label"].value_counts()[["bonafide", "spoof"]].tolist() == list(known[1:3])


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_in_pieces_is_read_in_place_but_for_what_a_cut_goes_through(method, workdir):
    mini = miniatures.add2022_track3(method, count=3)
    block = {"kind": mini.kind, "path": write_files(workdir / "copy", mini.published)}
    listing = listing_of(block)
    rows = listing.clips.to_dict("records")
    assert {row["id"]: read_bytes(row) for row in rows} == mini.audio
    assert sum(row["_file"].endswith(".pack") for row in rows) == 2
    assert any("track3_R2_label.txt is not on record, so it is unver" in n for n in listing.notes)


@pytest.mark.parametrize(
    ("build", "piece"),
    [
        (miniatures.add2022_track3, "track32test.zip.004"),
        (miniatures.add2023_round1, "track1_2-testR1.tar.gz.03"),
    ],
)
def test_a_damaged_piece_is_found_without_a_checksum(build, piece, workdir):
    mini = build()
    mini.published[piece] = mini.published[piece][:500] + b"oops" + mini.published[piece][504:]
    with pytest.raises(SpoofbenchError, match=f"{piece}.* is cut off, damaged"):
        listing_of({"kind": mini.kind, "path": write_files(workdir / "copy", mini.published)})


def test_resynthesised_speech_may_count_as_bona_fide(workdir):
    block = miniatures.codecfake().on_disk(workdir, parts=["C1", "A1"], splits="test")
    assert list(listing_of(block).clips["attack"]) == ["A1", "-", "F01", "-"]
    listing = listing_of(block | {"resynthesised": "bonafide"})
    assert listing.clips[["label", "attack", "resynthesis"]].to_numpy().tolist() == [
        ["spoof", "A1", "none"],
        ["bonafide", "-", "none"],
        ["bonafide", "-", "F01"],
        ["bonafide", "-", "none"],
    ]
    assert listing.notes[-1].endswith("The publisher calls them spoofs.")
    notes = listing_of(
        miniatures.librisevoc().on_disk(workdir / "b", resynthesised="bonafide")
    ).notes
    assert "18 resynthesised clips count as bona fide" in notes[-1]
    assert "there is no EER" in notes[-1]


@pytest.mark.parametrize("download_missing", [False, True])
def test_codecfake_is_read_from_the_zip_that_its_split_zip_unpacks_to(download_missing, workdir):
    mini = miniatures.codecfake()
    inner = {name: mini.unpacked.pop(name) for name in list(mini.unpacked) if name[:4] == "dev/"}
    mini.unpacked["data7/xyk/codecfake/upload_zenodo/dev.zip"] = zip_of(inner)
    with serving() as server:
        block = mini.on_disk(workdir / "copy", splits="dev", download_missing=download_missing)
        rows = listing_of(block | {"mirror": server.url}).clips.to_dict("records")
    assert {f"{row['id']}.wav": read_bytes(row) for row in rows} == inner


def test_codecfake_releases_are_other_records():
    def address(name, **settings):
        return corpus_of({"kind": "codecfake", **settings}).source(name).urls[0]

    assert "/11169781/" in address("C5.zip", release=1)
    assert "/13838823/" in address("C5.zip")
    records = [address(f"train_split.{end}").split("/")[4] for end in ("z05", "z06", "z11", "zip")]
    assert records == ["13838106", "13841652", "13853860", "13838106"]


def test_the_arena_takes_all_of_librisevoc_and_needs_no_list(workdir):
    mini = miniatures.librisevoc()
    mini.unpacked = {
        name.replace("parallel_wave_gan", "pwg"): data
        for name, data in mini.unpacked.items()
        if not name.endswith(".txt")
    }
    clips = listing_of(mini.on_disk(workdir, selection="arena")).clips
    assert dict(zip(clips["id"], clips["split"], strict=True)) == dict.fromkeys(mini.audio, "test")


def test_a_corpus_without_a_protocol_stops_for_missing_files(workdir):
    path = write_files(workdir / "copy", miniatures.dfadd().unpacked)
    block = {"kind": "dfadd", "path": path, "splits": "test"}
    found = len(listing_of(block | {"max_missing": 3755}).clips)
    with pytest.raises(SpoofbenchError, match=f"'max_missing: {3755 - found}'"):
        listing_of(block)


@pytest.mark.parametrize(
    ("variant", "root", "clips"), [("2sec", "for-2seconds", 1088), ("rerec", "for-rerecorded", 816)]
)
def test_a_short_copy_of_fake_or_real_stops_in_other_variants(variant, root, clips, workdir):
    names = [
        f"{root}/testing/{word}/{n}.wav" for word in ("real", "fake") for n in range(clips // 2)
    ]
    block = {"kind": "fake_or_real", "path": "copy", "variant": variant, "splits": "test"}
    write_files(workdir / "copy", dict.fromkeys(names[1:], b""))
    with pytest.raises(SpoofbenchError, match="1 clips are missing"):
        listing_of(block)
    write_files(workdir / "copy", {names[0]: b""})
    assert not listing_of(block).notes


def test_a_clip_of_the_arenas_fake_or_real_must_be_there(workdir):
    mini, settings = miniatures.fake_or_real(), {"selection": "arena", "splits": "test"}
    assert len(listing_of(mini.on_disk(workdir / "whole", **settings)).clips) == 3
    mini.unpacked = {name: data for name, data in mini.unpacked.items() if "file34" not in name}
    with pytest.raises(SpoofbenchError, match="1 of the 3 listed clips have no audio"):
        listing_of(mini.on_disk(workdir / "part", **settings))


def test_sonar_prefers_the_publishers_openai_files(workdir):
    mini = miniatures.sonar()
    mini.unpacked["SONAR_dataset/OpenAI_fixed/onyx_1.wav"] = b"converted"

    def openai(folder):
        listing = listing_of(mini.on_disk(workdir / folder, max_missing=4000))
        assert any("seedtts_testset are real speech" in note for note in listing.notes)
        (row,) = listing.clips[listing.clips["attack"] == "OpenAI"].to_dict("records")
        return row["id"], read_bytes(row)

    assert openai("both") == ("OpenAI/onyx_1", mini.audio["OpenAI/onyx_1"])
    del mini.unpacked["SONAR_dataset/OpenAI/onyx_1.wav"]
    assert openai("converted") == ("OpenAI/onyx_1", b"converted")


def test_mlaad_takes_m_ailabs_from_its_own_folder_and_may_take_all(workdir):
    mini = miniatures.mlaad()
    block = mini.on_disk(workdir) | {"path": "MLAAD"}
    with pytest.raises(SpoofbenchError, match="MLAAD holds neither M-AILABS"):
        listing_of(block)
    clips = listing_of(block | {"mailabs": "M-AILABS", "bonafide": "all"}).clips
    assert [name.split("/")[-1] for name in set(clips["id"]) - set(mini.audio)] == ["unused"] * 2


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("sonar", {}, "only on Google Drive"),
        ("mlaad", {}, "Accept its terms"),
        ("codecfake", {"release": 1, "parts": "A1"}, "only in 'release: 2'"),
        ("fake_or_real", {"selection": "arena", "variant": "2sec"}, "is of 'variant: norm'"),
        ("librisevoc", {"selection": "arena", "splits": "dev"}, "no dev split"),
        ("demand", {"environments": "KITCHEN"}, "Did you mean 'dkitchen'"),
    ],
)
def test_wrong_settings_are_explained(kind, settings, message):
    with pytest.raises(ValidationError, match=message):
        corpus_of({"kind": kind, **settings})
