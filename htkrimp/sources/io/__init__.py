"""Turns files into blocks of UTF-8 text, whatever the text holds."""
