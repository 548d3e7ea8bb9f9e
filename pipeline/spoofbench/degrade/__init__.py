"""Degradations. To add one, write a `Step` in a file of its own and list it here."""

STEPS = {
    "noise": "degrade.noise:Noise",
    "mixed": "degrade.mixed:Mixed",
}
