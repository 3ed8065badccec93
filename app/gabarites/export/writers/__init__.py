"""The writers. Each turns an `Asset` into the bytes of its files, and touches no disk."""
