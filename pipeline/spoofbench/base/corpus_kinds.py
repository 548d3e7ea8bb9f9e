"""The registry's tables of corpora: each `kind`, and the class that reads it."""

SPEECH_KINDS = {
    "table": "corpora.adapters.table:Table",
    "folder": "corpora.adapters.folder:Folder",
    "synthetic": "corpora.synthetic.corpus:SyntheticSpeech",
    "add2023": "corpora.adapters.add2023:Add2023",
    "asvspoof2019_la": "corpora.adapters.asvspoof2019_la:Asvspoof2019La",
    "asvspoof2021_df": "corpora.adapters.asvspoof2021_df:Asvspoof2021Df",
    "asvspoof2021_la": "corpora.adapters.asvspoof2021_la:Asvspoof2021La",
    "asvspoof5": "corpora.adapters.asvspoof5:Asvspoof5",
    "audiomnist": "corpora.adapters.audiomnist:AudioMnist",
    "had": "corpora.adapters.had:Had",
    "in_the_wild": "corpora.adapters.in_the_wild:InTheWild",
    "librispeech": "corpora.adapters.librispeech:LibriSpeech",
    "partialspoof": "corpora.adapters.partialspoof:PartialSpoof",
    "speechfake": "corpora.adapters.speechfake:SpeechFake",
}
BANK_KINDS = {
    "folder": "corpora.adapters.folder:BankFolder",
    "synthetic": "corpora.synthetic.corpus:SyntheticNoise",
    "ms_snsd": "corpora.adapters.ms_snsd:MsSnsd",
    "musan": "corpora.adapters.musan:Musan",
}
