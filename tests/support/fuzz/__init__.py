"""Each target has `seeds()`, which makes valid inputs, and `check(data)`, which may never fail."""
