package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.LEASE;
import static dev.paddock.itest.chaos.Settings.MILLI;
import static dev.paddock.itest.chaos.Settings.SECOND;
import static dev.paddock.itest.chaos.Settings.duration;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.paddock.itest.chaos.Event.Kind;
import dev.paddock.itest.chaos.Subject.Mode;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockUnavailableException;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;

/** A worker's use of locks. */
final class LockWork {
    private static final long BEAT = 250 * MILLI;
    private static final long VALIDITY_POLL = 5 * MILLI;
    private static final long VALIDITY_RECORD = 100 * MILLI;

    /** In beats: well inside a lease, to find what was not removed, and after most faults, to find what is renewed. */
    private static final int[] PROBE_AGES = {4, 37};

    private final Journal journal;
    private final Subject subject;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    private enum Manner {
        WAIT,
        CANCEL,
        INTERRUPT
    }

    LockWork(Journal journal, Subject subject) {
        this.journal = journal;
        this.subject = subject;
    }

    /** Loads the classes of a first acquisition, which on a busy machine takes longer than its deadline. */
    void warmUp(String name) throws InterruptedException {
        try {
            Optional<Lease> held = subject.tryAcquire(name, Mode.MUTEX, duration(0));
            subject.tryAcquire(name, Mode.MUTEX, duration(MILLI)).ifPresent(Lease::close);
            held.ifPresent(Lease::close);
        } catch (LockUnavailableException e) {
            // That has loaded them too.
        }
    }

    void start(Crew crew, int seat) {
        for (int i = 0; i < 3; i++) {
            crew.repeat("contend", () -> {
                Crew.sleepUpTo(120 * MILLI);
                Manner manner = upTo(5) == 0 ? any(Manner.values()) : Manner.WAIT;
                use("busy-" + upTo(2), any(Mode.values()), manner, upTo(4) * 100 * MILLI, upTo(8 * MILLI));
            });
        }
        // Outlasts leases, so that most faults meet a holder that renews and a waiter behind it.
        crew.repeat("hold", () -> use("long", any(Mode.values()), Manner.WAIT, 4 * SECOND, upTo(2 * LEASE)));
        // All workers ask for a new name at the same moment, and most of them give up.
        crew.repeat("give-up", () -> {
            String name = "brief-" + crew.awaitBeat(BEAT);
            use(name, any(Mode.values()), any(Manner.values()), upTo(10 * MILLI), upTo(10 * MILLI));
        });
        for (int age : PROBE_AGES) {
            crew.repeat("probe", () -> {
                long beat = crew.awaitBeat(BEAT);
                if (beat % Run.SEATS == seat) {
                    use("brief-" + (beat - age), Mode.MUTEX, Event.PROBE, Manner.WAIT, 0, 0);
                }
            });
        }
    }

    private void use(String name, Mode mode, Manner manner, long wait, long hold) throws InterruptedException {
        use(name, mode, mode.name().toLowerCase(Locale.ROOT), manner, wait, hold);
    }

    private void use(String name, Mode mode, String note, Manner manner, long wait, long hold)
            throws InterruptedException {
        long op = journal.newOp();
        journal.add(Kind.ASK, op, name, wait, note);
        long asked = journal.now();
        Optional<Lease> lease = Optional.empty();
        String outcome;
        try {
            lease = switch (manner) {
                case WAIT -> subject.tryAcquire(name, mode, duration(wait));
                case CANCEL -> acquireOrCancel(name, mode, wait);
                case INTERRUPT -> acquireOrInterrupt(name, mode, wait);
            };
            outcome = lease.isPresent() ? Event.OK : Event.BUSY;
        } catch (LockUnavailableException e) {
            outcome = Event.UNAVAILABLE;
        } catch (CancellationException e) {
            outcome = "cancelled";
        } catch (InterruptedException e) {
            outcome = "interrupted";
        }
        long answered = journal.now();
        journal.add(Kind.ANSWER, op, name, asked, answered, wait, outcome);
        if (lease.isPresent()) {
            watch(lease.get(), op, name, note, answered, answered + hold);
            long closing = journal.now();
            lease.get().close();
            journal.add(Kind.CLOSE, op, name, closing, journal.now(), 0, "");
        }
    }

    /** Reads the clock before each question, so that a pause between the two can only shorten the recorded span. */
    private void watch(Lease lease, long op, String name, String note, long since, long end)
            throws InterruptedException {
        long validAt = 0;
        long recorded = 0;
        for (long now = journal.now(); lease.isValid(); now = journal.now()) {
            validAt = now;
            if (now >= end) {
                break;
            }
            if (now - Math.max(since, recorded) > VALIDITY_RECORD) {
                journal.add(Kind.VALID, op, name, since, validAt, lease.fencingToken(), note);
                recorded = now;
            }
            Crew.sleep(Math.min(VALIDITY_POLL, end - now));
        }
        if (validAt > recorded) {
            journal.add(Kind.VALID, op, name, since, validAt, lease.fencingToken(), note);
        }
    }

    private Optional<Lease> acquireOrCancel(String name, Mode mode, long wait) throws InterruptedException {
        CompletableFuture<Optional<Lease>> future = subject.tryAcquireAsync(name, mode, duration(wait));
        soon(() -> future.cancel(true));
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }

    private Optional<Lease> acquireOrInterrupt(String name, Mode mode, long wait) throws InterruptedException {
        Thread caller = Thread.currentThread();
        AtomicBoolean inCall = new AtomicBoolean(true);
        CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
        soon(() -> {
            if (inCall.getAndSet(false)) {
                caller.interrupt();
                interrupted.complete(true);
            }
        });
        try {
            return subject.tryAcquire(name, mode, duration(wait));
        } finally {
            if (!inCall.getAndSet(false)) {
                interrupted.join();
                Thread.interrupted();
            }
        }
    }

    /** Within about a round trip, so that it lands before, during and after the grant. */
    private void soon(Runnable task) {
        timer.schedule(task, upTo(upTo(4 * MILLI) + 1), NANOSECONDS);
    }

    private static long upTo(long bound) {
        return ThreadLocalRandom.current().nextLong(bound);
    }

    private static <T> T any(T[] choices) {
        return choices[(int) upTo(choices.length)];
    }
}
