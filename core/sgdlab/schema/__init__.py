"""How a setting is declared: its kind, and the group that holds it."""
