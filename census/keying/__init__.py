"""The exchange of queued cells with keyers."""
