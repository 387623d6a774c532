"""These modules estimate crude and adjusted odds ratios, with their intervals."""
