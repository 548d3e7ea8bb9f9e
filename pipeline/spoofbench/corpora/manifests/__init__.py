"""Corpora that are listed as Kaldi, Lhotse or NeMo list them."""
