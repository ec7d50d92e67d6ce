"""The pages. They call the same commands and queries as the API."""
