/** The speed, memory and hit-rate goals of binlog invalidation. */
@NullMarked
package dev.paddock.bench.binlog;

import org.jspecify.annotations.NullMarked;
