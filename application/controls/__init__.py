"""Controls and Requirements."""
