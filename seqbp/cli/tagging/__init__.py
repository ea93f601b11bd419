"""How `seqbp tag` turns its inputs into its output."""
