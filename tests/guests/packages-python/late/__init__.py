"""Imported only inside a call."""
