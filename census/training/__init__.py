"""Everything that makes a model folder. Only this package imports torch."""
