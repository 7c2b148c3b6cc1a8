"""Files that are dropped in: what they seem to be, what the user says they are, and what they then give."""
