"""Exceptions, followed from run to run, and the waivers that accept them."""
