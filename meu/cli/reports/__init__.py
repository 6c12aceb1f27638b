"""What commands print. A report is plain data, shown as JSON or drawn as a table."""
