package dev.paddock.itest.cache;

record Post(long id, int version) {}
