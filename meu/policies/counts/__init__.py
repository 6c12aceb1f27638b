"""One option whose draws show one of several outcomes."""
