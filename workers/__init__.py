"""What reacts to events and to time."""
