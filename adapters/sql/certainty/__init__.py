"""Proving, from its syntax tree alone, that a check holds whatever the data are.

The query is translated into terms over unknown values, and a case is looked for in which it does not hold. Whatever is
not understood is one more unknown value, so a proof can be missed, but none is made of a check that can fail.
"""
