"""Reads typed tables, and rows that have to be grouped, sorted or filtered."""
