"""Makes a form definition from a few scans."""
