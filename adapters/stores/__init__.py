"""The log, the views and the vault."""
