"""What the command line's commands do. `cli` imports these only when one runs, because they load torch."""
