"""Audio that is held in Parquet files, on disk or on the Hugging Face hub."""
