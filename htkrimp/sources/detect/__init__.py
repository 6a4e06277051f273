"""Works out what the opening rows of a text say about it, and what has to be asked."""
