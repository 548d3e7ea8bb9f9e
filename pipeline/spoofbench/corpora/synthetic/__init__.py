"""Speech-like voices and noise for the offline demo, made from nothing but a clip's id."""
