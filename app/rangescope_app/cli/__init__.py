"""The command line. A command imports the engine's heavy parts only when it runs, so that --help is quick."""
