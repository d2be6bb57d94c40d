"""Starting the app, and who may use it."""
