package dev.paddock.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import dev.paddock.cache.Answer.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The rules of {@code entry.lua} and {@code filter.lua}, in memory. Every change wakes, watched or not. */
final class LocalEntries implements EntryStore {
    private static final Duration CENTURY = Duration.ofDays(36_500);
    private static final long NO_TICKET = 0;

    /** An entry. {@code marks} maps owners to deadlines. */
    record Stored(long generation, Entry value, long ticket, long ticketAt, Map<Long, Long> marks, long expiresAt) {}

    private final Cache<String, Stored> stored;
    private final String prefix;
    private final Consumer<String> onWake;

    // Guards every change, and the fields below it.
    private final ReentrantLock lock = new ReentrantLock();
    private volatile long generation;
    private long stamps;
    private @Nullable FilterBits filter;
    private @Nullable FilterBits nextFilter;

    LocalEntries(Cache<String, Stored> stored, String prefix, Consumer<String> onWake) {
        this.stored = stored;
        this.prefix = prefix;
        this.onWake = onWake;
    }

    @Override
    public CompletableFuture<List<Entry>> read(List<String> keys) {
        return completedFuture(
                keys.stream().map(key -> open(key, System.nanoTime()).value).toList());
    }

    @Override
    public CompletableFuture<List<Answer>> apply(List<Op> ops) {
        List<Answer> answers = new ArrayList<>(ops.size());
        for (Op op : ops) {
            answers.add(locked(() -> apply(op, System.nanoTime())));
            if (op.kind() == Op.Kind.FILL || op.kind() == Op.Kind.FINISH) {
                onWake.accept(op.key());
            }
        }
        return completedFuture(answers);
    }

    private Answer apply(Op op, long now) {
        Stored entry = open(op.key(), now);
        return switch (op.kind()) {
            case TAKE, WATCH -> take(op, entry, now);
            case FILL, FINISH -> store(op, entry, now);
            case MARK, HOLD -> mark(op, entry, now);
            case SIFT ->
                Answer.of(
                        filter == null
                                ? Kind.NO_FILTER
                                : filter.mayContain(op.key().getBytes(UTF_8)) ? Kind.DONE : Kind.FILTERED);
            case CLEAR -> {
                filter = null;
                nextFilter = null;
                generation = ++stamps;
                yield Answer.of(Kind.DONE);
            }
            default -> throw new IllegalArgumentException(op.kind() + " is for Redis");
        };
    }

    /** The entry as it counts now: without expired marks, and without what belongs to another generation. */
    private Stored open(String key, long now) {
        Stored entry = stored.getIfPresent(prefix + key);
        if (entry == null) {
            return bare(NO_TICKET, Map.of(), now);
        }
        if (entry.generation == generation && entry.marks.values().stream().allMatch(end -> end - now > 0)) {
            return entry;
        }
        Map<Long, Long> marks = new HashMap<>(entry.marks);
        marks.values().removeIf(end -> end - now <= 0);
        return bare(NO_TICKET, marks, now);
    }

    private Stored bare(long ticket, Map<Long, Long> marks, long now) {
        long end = marks.values().stream().reduce(now, LocalEntries::later);
        return new Stored(generation, Entry.MISSING, ticket, now, Map.copyOf(marks), end);
    }

    private Answer take(Op op, Stored entry, long now) {
        Entry value = entry.value;
        boolean wanted = op.stamp() != value.stamp && op.stamp() != Op.ANY_VALUE;
        if (value != Entry.MISSING && value.freshUntil - now > 0 && value.format() == op.format() && wanted) {
            return Answer.hit(value);
        }
        if (!entry.marks.isEmpty() || op.kind() == Op.Kind.WATCH) {
            return entry.marks.isEmpty() ? Answer.of(Kind.BUSY) : Answer.marked(entry.expiresAt);
        }
        long ticket = entry.ticket == NO_TICKET ? op.id() : entry.ticket;
        long ticketAt = entry.ticket == NO_TICKET ? now : entry.ticketAt;
        long end = later(entry.expiresAt, now + nanos(op.millis()));
        stored.put(prefix + op.key(), new Stored(generation, value, ticket, ticketAt, Map.of(), end));
        return Answer.ticket(ticket, ticketAt);
    }

    private Answer store(Op op, Stored entry, long now) {
        boolean accepted = op.body().length > 0 && entry.ticket == op.id();
        if (accepted) {
            Entry value = new Entry(op.body(), 0, now + nanos(op.millis()), (double) ++stamps);
            long end = value.freshUntil + (op.keep() == Op.FOREVER ? CENTURY.toNanos() : nanos(op.keep()));
            stored.put(prefix + op.key(), new Stored(generation, value, NO_TICKET, now, Map.of(), end));
        } else if (op.kind() == Op.Kind.FINISH) {
            Map<Long, Long> others = new HashMap<>(entry.marks);
            others.remove(op.id());
            if (others.isEmpty()) {
                stored.invalidate(prefix + op.key());
            } else {
                stored.put(prefix + op.key(), bare(NO_TICKET, others, now));
            }
        }
        if (op.kind() == Op.Kind.FINISH) {
            addToFilters(op.key());
        }
        return Answer.of(accepted || op.body().length == 0 ? Kind.DONE : Kind.REFUSED);
    }

    private Answer mark(Op op, Stored entry, long now) {
        boolean alone = op.kind() == Op.Kind.MARK && entry.marks.isEmpty();
        long ticket = entry.marks.containsKey(op.id()) ? entry.ticket : alone ? op.id() : NO_TICKET;
        Map<Long, Long> marks = new HashMap<>(entry.marks);
        marks.merge(op.id(), now + nanos(op.millis()), LocalEntries::later);
        stored.put(prefix + op.key(), bare(ticket, marks, now));
        addToFilters(op.key());
        return Answer.of(Kind.DONE);
    }

    private void addToFilters(String key) {
        if (filter != null) {
            filter.add(key.getBytes(UTF_8));
        }
        if (nextFilter != null) {
            nextFilter.add(key.getBytes(UTF_8));
        }
    }

    @Override
    public Changed change(List<Op> ops, boolean awaitAcknowledgements) {
        CompletableFuture<List<Answer>> applied = apply(ops);
        return new Changed(applied, applied);
    }

    @Override
    public Changed clear() {
        return change(List.of(Op.clear()), false);
    }

    @Override
    public Supplier<CompletableFuture<?>> lease(NearCache<?> near, boolean eventual) {
        near.restart(System.nanoTime(), CENTURY);
        return () -> {
            near.suspend();
            return Futures.done();
        };
    }

    @Override
    public FilterBuild beginFilter(FilterSize size) {
        FilterBits added = new FilterBits(size);
        FilterBits streamed = new FilterBits(size);
        locked(() -> nextFilter = added);
        stored.asMap().forEach((key, entry) -> {
            if (!entry.marks.isEmpty() && key.startsWith(prefix)) {
                streamed.add(key.substring(prefix.length()).getBytes(UTF_8));
            }
        });
        return new FilterBuild() {
            @Override
            public void add(String key) {
                streamed.add(key.getBytes(UTF_8));
            }

            @Override
            public boolean finish() {
                return locked(() -> {
                    if (nextFilter != added) {
                        return false;
                    }
                    added.addAll(streamed);
                    filter = added;
                    nextFilter = null;
                    return true;
                });
            }
        };
    }

    private <T> T locked(Supplier<T> step) {
        lock.lock();
        try {
            return step.get();
        } finally {
            lock.unlock();
        }
    }

    private static long later(long one, long other) {
        return one - other > 0 ? one : other;
    }

    private static long nanos(double millis) {
        return (long) Math.min(millis * 1e6, (double) CENTURY.toNanos());
    }
}
