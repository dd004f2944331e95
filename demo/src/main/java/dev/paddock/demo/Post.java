package dev.paddock.demo;

/** A row of the blog. Each edit raises its version by one. */
record Post(long id, int version, String title) {}
