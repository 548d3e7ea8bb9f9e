"""Seven scored trials, and keys that list them."""

# id, label, attack, codec, score
TRIALS = [
    ("DF_1", "bonafide", "-", "mp3", 3),
    ("DF_2", "bonafide", "-", "ogg", 5),
    ("DF_3", "bonafide", "-", "ogg", 6),
    ("DF_4", "spoof", "A07", "mp3", 0),
    ("DF_5", "spoof", "A07", "ogg", 1),
    ("DF_6", "spoof", "A08", "aac", 2),
    ("DF_7", "spoof", "A08", "mp3", 4),
]
DF_ROW = "S {0} {3} asvspoof {2} {1} notrim eval unknown - - - -"
SCORES = "".join(f"{trial[0]} {trial[4]}\n" for trial in reversed(TRIALS))


def key_of(row, header=""):
    return header + "".join(row.format(*trial) + "\n" for trial in TRIALS)
