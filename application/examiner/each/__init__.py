"""The check `each`: code lists the items and counts, and a model judges each item."""
