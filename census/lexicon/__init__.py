"""Weighted word lists and the graphs compiled from them."""
