/** Internal: the {@code local:} backend. */
@NullMarked
package dev.paddock.lock.local;

import org.jspecify.annotations.NullMarked;
