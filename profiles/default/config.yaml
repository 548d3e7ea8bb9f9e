# Applied to every run. The command line overrides it.
cores: all
# A killed run resumes where it stopped.
rerun-incomplete: true
# Each job's recipe is kept beside the results, and covers settings, sources and code versions.
rerun-triggers: [mtime]
scheduler: greedy
resources:
  downloads: 4
