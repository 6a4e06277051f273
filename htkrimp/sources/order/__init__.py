"""Puts rows with times into time order as they come: no table is sorted here."""
