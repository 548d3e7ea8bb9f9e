"""Corpora that are listed in the manifest formats of Kaldi, Lhotse or NeMo."""
