"""One function per command or query, and the ports to the outside."""
