/** Invalidates caches when rows change, from the binary log of MySQL or MariaDB, or from Canal or Debezium. */
@NullMarked
package dev.paddock.cache.binlog;

import org.jspecify.annotations.NullMarked;
