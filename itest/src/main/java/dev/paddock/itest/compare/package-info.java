/** Runs the same scenarios on the Redis and ZooKeeper backends, and reports them as a table and a page. */
@NullMarked
package dev.paddock.itest.compare;

import org.jspecify.annotations.NullMarked;
