"""SQL over a snapshot's tables, on DuckDB."""
