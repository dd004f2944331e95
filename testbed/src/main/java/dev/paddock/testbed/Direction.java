package dev.paddock.testbed;

/** One way through a {@link FaultProxy}. */
public enum Direction {
    /** From the client to the server. */
    REQUESTS,
    /** From the server to the client, pushed messages included. */
    REPLIES
}
