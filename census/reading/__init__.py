"""Cells to ranked readings."""
