"""Built-in sets and users' files, all into one Dataset."""
