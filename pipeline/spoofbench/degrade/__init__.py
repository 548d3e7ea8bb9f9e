"""Degradations. To add one, write a `Step` in a file of its own and list it here."""

STEPS = {
    "noise": "degrade.noise:Noise",
    "mixed": "degrade.mixed:Mixed",
    "lowpass": "degrade.lowpass:Lowpass",
    "highpass": "degrade.highpass:Highpass",
    "bandpass": "degrade.bandpass:Bandpass",
    "telephone": "degrade.telephone:Telephone",
    "resample": "degrade.resample:Resample",
    "codec": "degrade.codec:Codec",
    "reverb": "degrade.reverb:Reverb",
    "packet_loss": "degrade.packet_loss:PacketLoss",
    "clipping": "degrade.clipping:Clipping",
    "gain": "degrade.gain:Gain",
    "trim": "degrade.trim:Trim",
    "audiomentations": "degrade.audiomentations:Audiomentations",
}
