"""Audit a whole file: score it, explain it, and turn the edits into findings that are tested on rows set aside."""
