"""Checks users' amounts, times, settings and queries, and defines the rows that they get back."""
