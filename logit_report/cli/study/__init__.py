"""The study file: everything that the command can be told, in a TOML file that Notepad can edit."""
