/** What a lock backend implements. Start at {@link dev.paddock.lock.spi.LockStore}. */
@NullMarked
package dev.paddock.lock.spi;

import org.jspecify.annotations.NullMarked;
