"""Species lists for acoustic classifiers, and checking their results."""
