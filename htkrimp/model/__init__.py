"""What users say, checked: amounts, times, settings, queries, and the rows that they get back."""
