package dev.paddock.lock.spi;

/**
 * What a claim asks for.
 *
 * @param name well-formed text of bounded length, otherwise arbitrary: the backend must encode it
 * @param permits how many may hold the name at once in {@link LockMode#PERMIT} mode, else 0
 * @param queue whether to wait in the store's queue if the name is busy
 */
public record ClaimRequest(String name, LockMode mode, int permits, boolean queue) {}
