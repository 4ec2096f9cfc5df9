"""The searches: attribution, mask, fill, check."""
