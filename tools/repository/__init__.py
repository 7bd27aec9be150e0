"""What the scripts in tools/ write: this repository's generated files, tables and trial data."""
