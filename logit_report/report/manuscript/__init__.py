"""The manuscript for a journal's reader. Each kind of study is a module that supplies its `Parts`."""
