"""Stages: files in, files out. Each is a module with a `run` that takes its model from `settings`.

Paths come from `layout`, relative to the working directory. A `run` that has a `threads` argument
is given the job's cores.
"""
