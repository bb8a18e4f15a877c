"""What a user can ask for. Each job is a frozen dataclass that declares its options, and knows how to run.

The library, the command line and the export dialog all build these. Importing one loads no torch, so that a command's
help and the window stay quick. A job imports what it needs when it runs.
"""
