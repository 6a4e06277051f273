"""Takes a query all the way from a stream's items to a result."""
