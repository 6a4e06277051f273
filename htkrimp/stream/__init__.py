"""Takes a transaction from a source into a store, and from there into a checkpoint."""
