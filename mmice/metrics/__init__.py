"""How small an edit is, and how well it reads."""
