int negate(int value) { return -value; }
