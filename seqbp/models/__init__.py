"""From words to scores, and training. The engine turns those scores into answers."""
