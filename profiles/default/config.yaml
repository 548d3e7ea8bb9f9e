# Applied to every run. The command line overrides it.
cores: all
# A killed run resumes where it stopped.
rerun-incomplete: true
scheduler: greedy
# Lists of inputs run to thousands of files. Each job has its own log under logs/.
quiet: [rules]
resources:
  downloads: 4
