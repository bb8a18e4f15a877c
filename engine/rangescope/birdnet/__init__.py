"""Reading what acoustic monitoring produces: classifiers' labels, result tables, and recorder sites."""
