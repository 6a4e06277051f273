"""Wraps the C core's handles as Python objects. Nothing outside this package touches `ffi`."""
