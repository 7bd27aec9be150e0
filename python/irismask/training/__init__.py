"""From a request to finished weights."""
