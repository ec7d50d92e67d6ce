"""Judgements of many items: the answers, how they are counted, and how a person settles one."""
