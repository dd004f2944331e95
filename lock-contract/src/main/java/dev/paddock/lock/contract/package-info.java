/** The tests that every lock backend must pass. Extend {@link dev.paddock.lock.contract.LockContract}. */
@NullMarked
package dev.paddock.lock.contract;

import org.jspecify.annotations.NullMarked;
