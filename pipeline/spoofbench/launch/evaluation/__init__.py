"""`spoofbench.evaluate`: a child process runs the plan, and the caller's runs the callables.

The stages work in the current directory, set signal handlers and limit threads. In a child, none
of that reaches the caller.
"""
