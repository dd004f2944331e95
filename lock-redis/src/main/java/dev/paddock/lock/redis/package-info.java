/** Locks on Redis. Open them by URI, or with {@link dev.paddock.lock.redis.RedisLocks} over your own client. */
@NullMarked
package dev.paddock.lock.redis;

import org.jspecify.annotations.NullMarked;
