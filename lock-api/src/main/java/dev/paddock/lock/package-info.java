/** Distributed locks. Start at {@link dev.paddock.lock.LockService}. */
@NullMarked
package dev.paddock.lock;

import org.jspecify.annotations.NullMarked;
