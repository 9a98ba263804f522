"""The run's tables and its report."""
