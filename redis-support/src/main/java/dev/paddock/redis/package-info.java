/** Internal to Paddock, with no promise of stability. Start at {@link dev.paddock.redis.Redis}. */
@NullMarked
package dev.paddock.redis;

import org.jspecify.annotations.NullMarked;
