"""The `headpose` command, a module for each subcommand."""
