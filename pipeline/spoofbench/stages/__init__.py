"""Stages: files in, files out. Each is a module with a `run` that takes a job's settings.

The settings arrive as JSON and are validated against `run`'s annotations. Paths come from
`layout`, relative to the working directory. A `run` that has a `threads` argument is given the
job's cores.
"""
