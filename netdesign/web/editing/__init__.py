"""Changes to a study and its sketch. Each takes tables and gives new ones, or refuses."""
