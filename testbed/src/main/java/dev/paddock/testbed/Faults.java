package dev.paddock.testbed;

import java.util.List;
import java.util.function.Predicate;

/**
 * The faults that can be put on a proxy's connections, present and future: on all of them, or on those picked by
 * {@link FaultProxy#only}.
 *
 * <p>Predicates see what one read of the socket gave, one char per byte. That is usually one message or one pipelined
 * batch.
 */
public class Faults {
    final Switchboard board;
    private final String marker;

    Faults(Switchboard board, String marker) {
        this.board = board;
        this.marker = marker;
    }

    /** Makes a black hole: sockets stay open and nothing passes, not even a close. Nothing is lost. */
    public void stall() {
        stall(Direction.REQUESTS);
        stall(Direction.REPLIES);
    }

    /** Stalls one direction. */
    public void stall(Direction direction) {
        board.stalls.add(new Switchboard.Stall(marker, direction));
    }

    /** Ends the stalls, and delivers what they kept back. On the proxy itself, this ends every stall. */
    public void resume() {
        resume(Direction.REQUESTS);
        resume(Direction.REPLIES);
    }

    /** Resumes one direction. */
    public void resume(Direction direction) {
        board.stalls.removeIf(stall -> stall.direction() == direction
                && (marker.isEmpty() || stall.marker().equals(marker)));
        board.wake();
    }

    /** Resets the open connections. Clients may connect again. */
    public void reset() {
        links().forEach(Link::reset);
    }

    /** Counts the open connections. */
    public int connections() {
        return links().size();
    }

    /** Holds back the next request that matches, before the server sees it. */
    public Hold holdRequest(Predicate<String> request) {
        return trap(Direction.REQUESTS, request, false);
    }

    /** Holds back the next reply or pushed message that matches. */
    public Hold holdReply(Predicate<String> reply) {
        return trap(Direction.REPLIES, reply, false);
    }

    /** Forwards the next request that matches, and holds back the next thing the server sends on that connection. */
    public Hold holdReplyTo(Predicate<String> request) {
        return trap(Direction.REQUESTS, request, true);
    }

    /** Forwards the next request that matches, then drops the reply and resets the connection. */
    public Hold dropReplyTo(Predicate<String> request) {
        Hold hold = holdReplyTo(request);
        hold.drop();
        return hold;
    }

    private Hold trap(Direction direction, Predicate<String> matches, boolean holdsReply) {
        Hold hold = new Hold();
        board.traps.add(new Switchboard.Trap(marker, direction, matches, holdsReply, hold));
        return hold;
    }

    private List<Link> links() {
        return board.links.stream().filter(link -> link.hasSent(marker)).toList();
    }
}
