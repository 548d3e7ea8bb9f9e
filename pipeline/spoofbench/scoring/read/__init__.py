"""Keys and score files, as users and other tools write them."""
