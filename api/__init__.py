"""The HTTP API over the commands and queries."""
