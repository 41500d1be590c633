// A module may define nothing.
