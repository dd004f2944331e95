package dev.paddock.lock;

import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Who holds a name and how many wait for it.
 *
 * @param holders one entry per grant; the threads of a process may share one
 * @param waiting this process's waiting callers, plus one for each request of another process
 */
public record LockStatus(List<Holder> holders, int waiting) {
    private static final int HOLDERS_SHOWN = 3;

    public LockStatus {
        holders = List.copyOf(holders);
    }

    /**
     * A process that holds a name.
     *
     * @param process as {@code pid@host}, or whatever another library's holder says about itself
     * @param since when the store granted or, if it does not record that, received the request
     */
    public record Holder(String process, Instant since, boolean exclusive) {
        @Override
        public String toString() {
            return process + (exclusive ? "" : " (shared)") + " since " + since;
        }
    }

    @Override
    public String toString() {
        String shown =
                holders.stream().limit(HOLDERS_SHOWN).map(Holder::toString).collect(Collectors.joining(", "));
        String more = holders.size() > HOLDERS_SHOWN ? " and " + (holders.size() - HOLDERS_SHOWN) + " more" : "";
        return (holders.isEmpty() ? "no holder now" : "held by " + shown + more) + "; " + waiting + " waiting";
    }
}
