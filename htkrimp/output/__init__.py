"""Holds results, and turns them into tables, files and frames."""
