"""The study of one exposure: its models, curves and subgroups."""
