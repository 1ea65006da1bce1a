"""Designing a collection: alphabets, protocols, regions and planning."""
