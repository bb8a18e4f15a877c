"""The export dialog: a form that builds a job."""
