package dev.paddock.itest.chaos;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;

/**
 * What to run on one backend.
 *
 * @param seed decides the faults: their order, targets and lengths
 * @param worker the workers' main class
 * @param folder where the history goes, in place of an earlier one
 */
record Plan(Backend backend, Duration length, long seed, Set<Fault> faults, Class<?> worker, Path folder) {}
