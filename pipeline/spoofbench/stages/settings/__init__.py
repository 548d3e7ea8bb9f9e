"""What each stage is told. The planner builds these, and a job validates them again.

They are apart from the stages, so that planning imports none of the stages' libraries.
"""
