"""The command line: arguments and printing only. Commands import what they need, so that it starts quickly."""
