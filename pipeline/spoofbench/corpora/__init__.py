"""Corpus adapters. To add one, write a `Corpus` in a file of its own and list it here."""

SPEECH = {
    "table": "corpora.table:Table",
    "folder": "corpora.folder:Folder",
    "synthetic": "synthetic.corpus:SyntheticSpeech",
    "add2023": "corpora.add2023:Add2023",
    "asvspoof2019_la": "corpora.asvspoof2019_la:Asvspoof2019La",
    "asvspoof2021_df": "corpora.asvspoof2021_df:Asvspoof2021Df",
    "asvspoof2021_la": "corpora.asvspoof2021_la:Asvspoof2021La",
    "asvspoof5": "corpora.asvspoof5:Asvspoof5",
    "audiomnist": "corpora.audiomnist:AudioMnist",
    "had": "corpora.had:Had",
    "in_the_wild": "corpora.in_the_wild:InTheWild",
    "librispeech": "corpora.librispeech:LibriSpeech",
    "partialspoof": "corpora.partialspoof:PartialSpoof",
    "speechfake": "corpora.speechfake:SpeechFake",
}

BANKS = {
    "folder": "corpora.folder:BankFolder",
    "synthetic": "synthetic.corpus:SyntheticNoise",
    "ms_snsd": "corpora.ms_snsd:MsSnsd",
    "musan": "corpora.musan:Musan",
}
