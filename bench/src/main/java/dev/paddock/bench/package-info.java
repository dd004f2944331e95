/** Paddock beside its peers, on the same servers in one run. Start at {@link dev.paddock.bench.Bench}. */
@NullMarked
package dev.paddock.bench;

import org.jspecify.annotations.NullMarked;
