/**
 * The chaos run. {@code Worker} JVMs lock, read and write while a {@code Schedule} injects faults. Each process appends
 * {@code Event}s to a {@code Journal}, and afterwards the {@code Checker} decides each {@code Promise} from the merged
 * {@code History}.
 */
@NullMarked
package dev.paddock.itest.chaos;

import org.jspecify.annotations.NullMarked;
