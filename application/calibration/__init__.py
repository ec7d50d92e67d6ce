"""Measuring the agent as a judge, on cases whose right verdict is known."""
