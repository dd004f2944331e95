/**
 * Real servers, a fault proxy and child JVMs for the tests, the demo and the benchmarks.
 *
 * <p>Everything here binds to 127.0.0.1 on a free port, is {@link AutoCloseable}, and ends with the JVM that started
 * it. A method that starts something returns once it is ready. Failures are unchecked.
 */
@NullMarked
package dev.paddock.testbed;

import org.jspecify.annotations.NullMarked;
