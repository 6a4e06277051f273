"""A monitor follows a stream as it comes, and says when an item falls silent or is back."""
