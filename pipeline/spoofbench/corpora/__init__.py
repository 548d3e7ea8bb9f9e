"""Corpus adapters. To add one, write a `Corpus` in a file of its own and list it here."""

SPEECH = {
    "table": "corpora.table:Table",
    "folder": "corpora.folder:Folder",
    "synthetic": "synthetic.corpus:SyntheticSpeech",
}

BANKS = {
    "folder": "corpora.folder:BankFolder",
    "synthetic": "synthetic.corpus:SyntheticNoise",
}
