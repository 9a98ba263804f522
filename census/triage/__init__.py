"""Readings to decisions: accept or queue."""
