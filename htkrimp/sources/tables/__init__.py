"""Rows that have to be grouped, sorted or filtered, and typed tables."""
