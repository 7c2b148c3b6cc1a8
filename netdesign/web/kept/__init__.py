"""Studies on disk: their versions, the steps that can be undone, and the designs and comparisons."""
