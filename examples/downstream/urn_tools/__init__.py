"""An example of a library that calls meu without the GIL."""
