"""The league package."""
