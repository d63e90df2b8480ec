"""Rows in one RocksDB, with an index of the retries that they owe."""
