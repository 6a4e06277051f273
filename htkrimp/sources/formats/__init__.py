"""Each format of text has its reader here."""
