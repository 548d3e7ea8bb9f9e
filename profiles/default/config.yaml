# Applied to every run. The command line overrides it.
cores: all
# A killed run resumes where it stopped.
rerun-incomplete: true
scheduler: greedy
resources:
  downloads: 4
