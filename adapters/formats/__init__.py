"""Readers: a file's bytes in, its text or its table out."""
