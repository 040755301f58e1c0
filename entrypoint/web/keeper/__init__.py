"""The part of the web that is root. It speaks no HTTP, and reads no errand until it has become the visitor."""
