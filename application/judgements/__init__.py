"""The items that a run judged, and how people settle the unsure ones."""
