"""Every feature, from Python and the command line, on an input and on one ten times as large."""
