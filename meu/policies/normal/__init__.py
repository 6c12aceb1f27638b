"""One or two options with normal beliefs."""
