"""These classes hold the public methods that give numbers, of a fit and of an evaluation."""
