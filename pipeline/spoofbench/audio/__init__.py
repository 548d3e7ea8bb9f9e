"""Samples: decoding, resampling, FLAC and levels."""
