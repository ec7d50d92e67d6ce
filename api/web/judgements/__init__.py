"""The pages of judged items."""
