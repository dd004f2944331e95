/** Seams for frameworks that build on the cache: transaction managers, cache abstractions and change feeds. */
@NullMarked
package dev.paddock.cache.spi;

import org.jspecify.annotations.NullMarked;
