"""These modules predict probabilities, and derive risks and effects from them."""
