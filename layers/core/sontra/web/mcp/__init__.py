"""The Model Context Protocol: two read-only tools, and the endpoint that serves them over HTTP."""
