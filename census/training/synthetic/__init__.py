"""Made-up handwriting on made-up film."""
