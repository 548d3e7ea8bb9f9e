"""Copy-synthesis. To add a vocoder, write a `Vocoder` in a file of its own and list it here."""

VOCODERS = {
    "griffin_lim": "vocoders.griffin_lim:GRIFFIN_LIM",
    "lpc": "vocoders.lpc:LPC",
}
