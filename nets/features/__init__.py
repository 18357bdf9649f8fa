"""What networks read: each feature as a kernel over views, and beside it in torch's operations."""
