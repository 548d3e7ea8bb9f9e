import numpy as np
import pytest

from spoofbench.base.errors import SpoofbenchError
from spoofbench.corpora.adapters.table import Table
from spoofbench.store import layout, storage
from support.clips import make_corpus, manifest, small_config, voice, write_wav
from support.runs import run_in_process


def listed(folder, text, **settings):
    (folder / "t.csv").write_text(text)
    return Table(kind="table", path=str(folder / "t.csv"), **settings).list_clips([]).clips


def test_label_words(tmp_path):
    words = ["bona-fide", "Bonafide", "real", "genuine", "fake", "SPOOF"]
    clips = listed(tmp_path, "path,label\n" + "".join(f"{w}.wav,{w}\n" for w in words))
    assert list(clips.label) == ["bonafide"] * 4 + ["spoof"] * 2


def test_numbers_as_labels_need_a_mapping(tmp_path):
    text = "path,label\na.wav,1\nb.wav,0\n"
    with pytest.raises(SpoofbenchError, match=r"line 2: '1', '0' is not a known label"):
        listed(tmp_path, text)
    clips = listed(tmp_path, text, labels={1: "spoof", 0: "bonafide"})
    assert list(clips.label) == ["spoof", "bonafide"]


def test_a_repeated_id_names_both_rows(tmp_path):
    with pytest.raises(SpoofbenchError, match=r"line 2 \(x/a.wav\).*line 3 \(y/a.wav\)"):
        listed(tmp_path, "path,label\nx/a.wav,real\ny/a.wav,fake\n")


def test_odd_text_reaches_the_manifest_as_typed(workdir):
    make_corpus(workdir)
    write_wav('data/sub/é $HOME "q".WAV', voice(1), format="WAV")
    (workdir / "data/clips.csv").write_text(
        "id,path,label,speaker,snr_db,mood\n007,c00.wav,real,None,3,NA\n1e5,c01.wav,fake,,4,1.0\n"
        'NA,"sub\\é $HOME ""q"".WAV",fake,nan,5,=1\n'
    )
    run_in_process(small_config(), ["splits"])
    rows = manifest("snr_10db")
    assert list(rows.id) == ["007", "1e5", "NA"]
    assert list(rows.speaker) == ["None", "-", "nan"]
    assert list(rows.mood) == ["NA", "1.0", "=1"]
    assert (list(rows.corpus_snr_db), set(rows.snr_db)) == (["3", "4", "5"], {10})


def test_all_bad_clips_are_named_at_once_or_excluded_on_the_record(workdir):
    make_corpus(workdir)
    (workdir / "data/c01.wav").write_bytes(b"")
    (workdir / "data/c02.wav").write_text("words")
    (workdir / "data/c03.wav").unlink()
    write_wav("data/c04.wav", np.zeros(900))
    with pytest.raises(SpoofbenchError, match=r"(?s)4 clips.*c01.*c02.*c03.*c04.*on_error"):
        run_in_process(small_config(shards=3), ["splits"])
    run_in_process(small_config(shards=3, on_error="skip"), ["splits"])
    for condition, entry in storage.read_json(layout.lock("b"))["splits"]["test"].items():
        assert entry["excluded"] == ["c01", "c02", "c03", "c04"]
        assert len(manifest(condition)) == entry["count"] == 8
