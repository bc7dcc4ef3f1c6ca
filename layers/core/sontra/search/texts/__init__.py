"""Whole passages and whole documents, which the shards read from their records."""
