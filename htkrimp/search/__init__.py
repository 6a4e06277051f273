"""The way of a query: from a stream's items to a result."""
