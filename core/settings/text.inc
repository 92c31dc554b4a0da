// Delimited text, CSV and JSON files.

{Lines, "wholetext", "false"},
