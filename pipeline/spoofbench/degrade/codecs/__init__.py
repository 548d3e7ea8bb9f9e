"""Codecs. To add one, write a `Coder` in a file of its own and list it here."""

CODERS = {
    "opus": "degrade.codecs.opus:OPUS",
    "mp3": "degrade.codecs.mp3:MP3",
    "aac": "degrade.codecs.aac:AAC",
    "vorbis": "degrade.codecs.vorbis:VORBIS",
    "g711_mulaw": "degrade.codecs.telephony:G711_MULAW",
    "g711_alaw": "degrade.codecs.telephony:G711_ALAW",
    "g722": "degrade.codecs.telephony:G722",
    "gsm": "degrade.codecs.telephony:GSM",
}
