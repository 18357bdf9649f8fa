"""A policy as source code."""
