/** The cache coordinator. Start at {@link dev.paddock.cache.RebuildCoordinator}. */
@NullMarked
package dev.paddock.cache;

import org.jspecify.annotations.NullMarked;
