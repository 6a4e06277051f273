"""Results, and the tables, files and frames that they become."""
