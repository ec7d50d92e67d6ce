"""The pages of exceptions and waivers."""
