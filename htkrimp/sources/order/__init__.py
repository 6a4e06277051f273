"""Rows with times on their way into time order, as they come: no table is sorted here."""
