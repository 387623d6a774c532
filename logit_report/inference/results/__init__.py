"""The public methods that give numbers, of a fit and of an evaluation."""
