"""Following exceptions from run to run, working on them, and waiving them."""
