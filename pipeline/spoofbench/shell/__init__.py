"""Running a user's commands, for detectors and for steps."""
