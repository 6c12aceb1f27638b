"""Problems as states and moves: the one recursion that every engine solves."""
