"""The command line: one module a command. Each imports the engine only when it runs, so that --help is quick."""
