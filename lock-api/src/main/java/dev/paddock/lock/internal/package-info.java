/** Internal: what the lock engine and the cache share. It may change in any release. */
@NullMarked
package dev.paddock.lock.internal;

import org.jspecify.annotations.NullMarked;
