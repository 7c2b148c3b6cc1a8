"""The pages: each reads the study from its folder, and answers a change with where to go on."""
