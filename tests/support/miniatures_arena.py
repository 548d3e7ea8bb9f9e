"""Miniatures of Speech DF Arena's further sets, of MLAAD, and of three banks."""

import io
import zipfile
import zlib

import numpy as np
import soundfile

from support.miniatures_audio import hiss, lines, trials, voice
from support.miniatures_packing import Miniature, split_zip_of, tar_of, zip_of


def short(name, label="bonafide", kind="WAV", rate=16_000):
    return voice(name, label, kind, rate, 0.5)


def cut(data, names):
    """As `split` cuts a file."""
    step = -(-len(data) // len(names))
    return {name: data[n * step : (n + 1) * step] for n, name in enumerate(names)}


def _add(kind, folder, stem, row="{}.wav {}"):
    mini, rows = Miniature(kind), []
    for n, label, _ in trials(6, ["-", "-"]):
        clip = f"{stem}_{n:08d}"
        rows.append(row.format(clip, "fake" if n % 3 else "genuine", n % 3))
        mini.unpacked[f"{folder}/{clip}.wav"] = mini.expect(
            clip, short(clip, label), split="test", label=label, language="zh"
        )
    return mini, lines(rows)


def add2022_track1():
    mini, labels = _add("add2022_track1", "track1test", "ADD_E1")
    mini.published = split_zip_of("track1test", mini.unpacked, 10)
    mini.add("track1_label.txt", {"track1_label.txt": labels}, lambda _: labels)
    return mini


def add2022_track3(method=zipfile.ZIP_DEFLATED, count=11):
    mini, labels = _add("add2022_track3", "track32test", "ADD_E3", "{}.wav {} {}")
    names = [f"track32test.zip.{n:03d}" for n in range(1, 12)]
    mini.published = dict.fromkeys(names, b"") | cut(zip_of(mini.unpacked, method), names[:count])
    mini.add("track3_R2_label.txt", {"track3_R2_label.txt": labels}, lambda _: labels)
    return mini


def _add2023(number):
    top = f"Track1.2/testR{number}"
    mini, labels = _add(f"add2023_round{number}", f"{top}/wav", f"ADD2023_T1.2R{number}_E")
    mini.unpacked[f"{top}/label.txt"] = labels
    names = [f"track1_2-testR{number}.tar.gz.{n:02d}" for n in range(8)]
    mini.published = cut(tar_of(mini.unpacked), names)
    return mini


def add2023_round1():
    return _add2023(1)


def add2023_round2():
    return _add2023(2)


def codecfake():
    mini, labels = Miniature("codecfake"), {}
    parts_of_split_zip = {"train": 17, "dev": 3, "C7": 7}
    for number, part in enumerate(["C1", "C2", "C3", "C4", "C5", "C6", "C7", "train", "dev", "A1"]):
        codec, rows, members = number % 7 + 1, [], {}
        name, speaker, language = [("p276_290", "p276", "en"), ("SSB13650058", "SSB1365", "zh")][
            number % 2
        ]
        files = {name: "real 0", f"F0{codec}_{name}": f"fake {codec} "}
        if part == "A1":
            # The labels call this part L1, also in the rows of real clips.
            files = {name: "real L1", f"L1_{name}": "fake L1"}
        for file, words in files.items():
            rows.append(f"{file}.wav {words}")
            label = "bonafide" if file == name else "spoof"
            audio = members[f"{part}/{file}.wav"] = short(f"{part}/{file}", label)
            if part != "A1":
                columns = {"label": label, "speaker": speaker, "language": language, "part": part}
                attack = f"F0{codec}" if label == "spoof" else "-"
                split = "test" if part[0] == "C" else part
                mini.expect(f"{part}/{file}", audio, split=split, attack=attack, **columns)
        labels[f"label/{part}.txt"] = lines(rows)
        if part in parts_of_split_zip:
            inner = {f"data7/xyk/codecfake/upload_zenodo/{part}.zip": zip_of(members)}
            held = members if part == "C7" else inner
            mini.published |= split_zip_of(f"{part}_split", held, parts_of_split_zip[part])
            mini.unpacked |= members
        else:
            mini.add(f"{part}.zip", members, zip_of)
    mini.add("label.zip", labels, zip_of)
    return mini


DFADD_SUFFIXES = {
    "GradTTS": "_GradTTS",
    "MatchaTTS": "_matcha",
    "NaturalSpeech2": "_NaturalSpeech2",
    "PflowTTS": "_pflow",
    "StyleTTS2": "_StyleTTS2",
    "VCTK_BONAFIDE": "",
}


def dfadd():
    mini = Miniature("dfadd")
    folders = {"train": ("train", "p225"), "dev": ("valid", "p226"), "test": ("test", "p227")}
    for system, suffix in DFADD_SUFFIXES.items():
        label, attack, kind = ("spoof", system, "flac") if suffix else ("bonafide", "-", "wav")
        top = f"DATASET_{system}" if suffix else f"home/Dataset/DFADD/DATASET_{system}"
        members = {f"{top}/test.txt": b"a list"}
        for split, (folder, speaker) in folders.items():
            clip = f"{speaker}_164{suffix}"
            columns = {"split": split, "label": label, "attack": attack, "speaker": speaker}
            members[f"{top}/{folder}/{clip}.{kind}"] = mini.expect(
                clip, short(clip, label, kind.upper()), **columns
            )
        mini.add(f"DATASET_{system}.zip", members, zip_of)
    return mini


def fake_or_real():
    mini, members = Miniature("fake_or_real"), {}
    for split, folder in {"train": "training", "dev": "validation", "test": "testing"}.items():
        for word, label in {"real": "bonafide", "fake": "spoof"}.items():
            for number in (33, 34):
                name = f"{word}/file{number}.wav_16k.wav_norm.wav_mono.wav_silence"
                clip = name if split == "test" else f"{folder}/{name}"
                members[f"for-norm/{folder}/{name}.wav"] = mini.expect(
                    clip, short(clip, label), split=split, label=label
                )
    mini.add("for-norm.tar.gz", members)
    listed = "".join(f"/data/{name},spoof\n" for name in members if "testing/fake/file33" in name)
    listed += "".join(f"/data/{name},bonafide\n" for name in members if "testing/real" in name)
    protocol = f"file_name,label\n{listed}".encode()
    mini.published["fake_or_real.csv"] = mini.unpacked["fake_or_real.csv"] = protocol
    return mini


def librisevoc():
    mini, members = Miniature("librisevoc"), {}
    vocoders = ("diffwave", "melgan", "parallel_wave_gan", "wavegrad", "wavenet", "wavernn")
    for split, speaker in {"train": "27", "dev": "6147", "test": "7278"}.items():
        name = f"{speaker}_123349_000012_000013"
        for clip, attack in {f"gt/{name}": "-", **{f"{v}/{name}_gen": v for v in vocoders}}.items():
            label = "bonafide" if attack == "-" else "spoof"
            audio = short(clip, label, "FLOAT" if attack == "diffwave" else "WAV", 24_000)
            members[f"LibriSeVoc/{clip}.wav"] = mini.expect(
                clip, audio, split=split, label=label, attack=attack, speaker=speaker
            )
        mini.published[f"{split}.txt"] = mini.unpacked[f"{split}.txt"] = lines([f"{name}.wav"])
    mini.add("LibriSeVoc.zip", members, zip_of)
    return mini


def mlaad():
    mini = Miniature("mlaad")
    header = (
        "path|original_file|language|is_original_language|duration|training_data|model_name|"
        "architecture|transcript"
    )
    books = {
        "de": ("de_DE/by_book/female/eva_k/grune_haus", "eva_k"),
        "en": ("en_UK/by_book/mix/tales", "-"),
    }
    for language, (book, reader) in books.items():
        mini.unpacked[f"M-AILABS/{book}/wavs/unused.wav"] = short("unused")
        mini.unpacked[f"M-AILABS/{book}/wavs/._a_0.wav"] = b"resource fork"
        for system in ("tts_models_xx_vits", "Kokoro (82M)"):
            folder, rows = f"fake/{language}/{system}", [header]
            for n, transcript in enumerate(['"He said | so', "Two\nlines"]):
                real, fake = f"{book}/wavs/a_{n}", f"{folder}/a_{n}"
                cells = [f"./{fake}.wav", f"{real}.wav", language, "True", "0.5", "x", system]
                rows.append("|".join([*cells, "vits", transcript]))
                shared = {"split": "test", "language": language, "original": real}
                mini.unpacked[f"MLAAD/{fake}.wav"] = mini.expect(
                    fake, short(fake, "spoof"), label="spoof", attack=system, **shared
                )
                mini.unpacked[f"M-AILABS/{real}.wav"] = mini.expect(
                    real, short(real), label="bonafide", speaker=reader, **shared
                )
            mini.unpacked[f"MLAAD/{folder}/meta.csv"] = lines(rows)
    return mini


def sonar():
    mini, members = Miniature("sonar"), {"SONAR_dataset/seedtts_testset/1.wav": short("prompt")}
    for clip, speaker in {
        "real_samples/1284_1180_000053_000001": "1284",
        "real_samples/4507_16021_000028_000003": "4507",
        **dict.fromkeys(["OpenAI/onyx_1", "AudioGen/1", "VoiceBox/1", "xTTS/0_1"], "-"),
    }.items():
        label, attack = ("spoof", clip.split("/")[0]) if speaker == "-" else ("bonafide", "-")
        members[f"SONAR_dataset/{clip}.wav"] = mini.expect(
            clip, short(clip, label), split="test", label=label, attack=attack, speaker=speaker
        )
    mini.add("SONAR_dataset.zip", members, zip_of)
    return mini


DEMAND = {
    "domestic": "DKITCHEN DLIVING DWASHING",
    "nature": "NFIELD NPARK NRIVER",
    "office": "OHALLWAY OMEETING OOFFICE",
    "public": "PCAFETER PRESTO PSTATION",
    "street": "SCAFE SPSQUARE STRAFFIC",
    "transportation": "TBUS TCAR TMETRO",
}


def demand():
    mini = Miniature("demand")
    for category, environments in DEMAND.items():
        for name in environments.split():
            members = {f"{name}/ch0{n}.wav": hiss(f"{name}{n}") for n in (1, 2)}
            mini.expect(f"{name}/ch01", members[f"{name}/ch01.wav"], category=category)
            mini.add(f"{name}_{48 if name == 'SCAFE' else 16}k.zip", members, zip_of)
    return mini


def esc50():
    mini, members = Miniature("esc50"), {}
    rows = ["filename,fold,target,category,esc10,src_file,take"]
    for fold in (1, 2, 5):
        for target, category, esc10 in ((0, "dog", True), (36, "vacuum_cleaner", False)):
            for take in "AB":
                clip, pool = f"{fold}-10{fold}{target}-{take}-{target}", "train" * (fold < 5)
                rows.append(
                    f"{clip}.wav,{fold},{target},{category},{esc10},10{fold}{target},{take}"
                )
                members[f"ESC-50-master/audio/{clip}.wav"] = mini.expect(
                    clip, hiss(clip), category=category, pool=pool or "test"
                )
    members["ESC-50-master/meta/esc50.csv"] = lines(rows)
    mini.add("ESC-50-master.zip", members, zip_of)
    return mini


# Of each response: its category and its room.
RESPONSES = {
    "RVB2014_type1_rir_largeroom1_far_angla": ("rvb2014", 1),
    "RVB2014_type1_rir_largeroom1_near_anglb": ("rvb2014", 1),
    "RVB2014_type1_rir_smallroom1_far_angla": ("rvb2014", 2),
    "RWCP_type1_rir_circle_e1a_imp000": ("rwcp", 3),
    "RWCP_type2_rir_cirline_e1a_imp130": ("rwcp", 3),
    "RWCP_type4_rir_p30l": ("rwcp", 4),
    "RWCP_type4_rir_000l": ("rwcp", 4),
    "air_type1_air_binaural_stairway_1_2": ("air", 5),
    "air_type1_air_phone_bt_stairway_hhp": ("air", 5),
    "air_type1_air_phone_stairway1_hfrp": ("air", 5),
    "air_type1_air_binaural_booth_0_1": ("air", 6),
}


def array_response(name):
    """Two microphones, the second 40 samples further away."""
    decay = np.random.default_rng(zlib.crc32(name.encode())).normal(0, 0.02, 2_000)
    first = np.concatenate([[0.8], decay * np.exp(-np.arange(2_000) / 400)])
    file = io.BytesIO()
    soundfile.write(file, np.stack([first, np.roll(first, 40)], 1), 16_000, "PCM_16", format="WAV")
    return file.getvalue()


def rirs_noises():
    mini, real = Miniature("rirs_noises"), "real_rirs_isotropic_noises"
    files = {f"{real}/{name}": array_response(name) for name in RESPONSES}
    for size in ("small", "medium", "large"):
        name = f"simulated_rirs/{size}room/Room001/Room001-00001"
        files[name] = array_response(name)
    for name, category in {
        f"{real}/RVB2014_type1_noise_largeroom1_1": "isotropic",
        f"{real}/RWCP_type5_noise_cirline_ofc_ambient1": "isotropic",
        "pointsource_noises/noise-free-sound-0000": "pointsource",
        "pointsource_noises/noise-free-sound-0001": "pointsource",
    }.items():
        files[name] = mini.expect(name, hiss(name), category=category)
    members = {f"RIRS_NOISES/{name}.wav": data for name, data in files.items()}
    mini.add("rirs_noises.zip", members | {f"RIRS_NOISES/{real}/rir_list": b"text"}, zip_of)
    return mini


BUILDERS = (
    *(add2022_track1, add2022_track3, add2023_round1, add2023_round2, codecfake, dfadd),
    *(fake_or_real, librisevoc, mlaad, sonar, demand, esc50, rirs_noises),
)
