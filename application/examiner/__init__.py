"""The examination of a snapshot: the agent's loop, its tools, and the checks of evidence."""
