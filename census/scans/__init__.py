"""Files to grey pages."""
