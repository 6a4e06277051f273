"""Holds the plumbing that knows nothing of itemsets: threads, files, progress, the machine."""
