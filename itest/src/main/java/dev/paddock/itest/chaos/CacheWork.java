package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Database.COLD_KEYS;
import static dev.paddock.itest.chaos.Database.HOT_KEYS;
import static dev.paddock.itest.chaos.Settings.MILLI;

import dev.paddock.cache.CacheException;
import dev.paddock.cache.CacheTimeoutException;
import dev.paddock.cache.CacheUnavailableException;
import dev.paddock.cache.InvalidationUnconfirmedException;
import dev.paddock.itest.chaos.Event.Kind;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A worker's use of the cache. */
final class CacheWork {
    private static final long HERD_BEAT = 200 * MILLI;

    /** When the calling thread's read began. A miss runs its loader on a calling thread. */
    private static final ThreadLocal<Long> readSince = new ThreadLocal<>();

    private final Journal journal;
    private final Database database;

    private interface Change {
        void run(long op) throws SQLException;
    }

    CacheWork(Journal journal, Database database) {
        this.journal = journal;
        this.database = database;
    }

    void start(Crew crew, Subject subject) {
        for (int i = 0; i < 4; i++) {
            crew.repeat("read", () -> {
                Crew.sleepUpTo(70 * MILLI);
                int size = oneIn(8) ? 4 : 1;
                read(
                        subject,
                        Stream.generate(() -> any(oneIn(8) ? COLD_KEYS : HOT_KEYS))
                                .limit(size)
                                .distinct()
                                .toList());
            });
        }
        // All workers miss a new key at the same moment.
        for (int i = 0; i < 2; i++) {
            crew.repeat("herd", () -> {
                String key = "herd-" + crew.awaitBeat(HERD_BEAT);
                read(subject, oneIn(4) ? List.of(key, key + "0000000") : List.of(key));
            });
        }
        for (int i = 0; i < 2; i++) {
            crew.repeat("write", () -> {
                Crew.sleepUpTo(400 * MILLI);
                String key = any(HOT_KEYS);
                change(subject, key);
                read(subject, List.of(key));
            });
        }
    }

    /** Dawdles after its query, so that changes overtake it. */
    Map<String, Long> load(Set<String> keys) throws SQLException {
        long op = journal.newOp();
        keys.forEach(key -> journal.add(Kind.LOAD, op, key, readSince.get(), 0, 0, ""));
        Map<String, Long> versions = new HashMap<>();
        for (String key : keys) {
            versions.put(key, database.read(key));
        }
        dawdle(oneIn(20) ? 150 * MILLI : 15 * MILLI);
        versions.forEach((key, version) -> journal.add(Kind.LOADED, op, key, version, ""));
        versions.values().removeIf(Database::isDeleted);
        return versions;
    }

    /** Writes a cached key and halts after the commit. Returns if Redis failed before it. */
    void crashAfterCommit(Subject subject) throws SQLException {
        String key = any(COLD_KEYS);
        read(subject, List.of(key));
        record(
                key,
                "write",
                op -> subject.write(key, () -> {
                    long version = commit(op, key, Event.MARKED);
                    Runtime.getRuntime().halt(1);
                    return version;
                }));
    }

    void read(Subject subject, List<String> keys) {
        long since = journal.now();
        readSince.set(since);
        Map<String, Long> found = new HashMap<>();
        String outcome = Event.OK;
        try {
            if (keys.size() == 1) {
                subject.get(keys.get(0)).ifPresent(version -> found.put(keys.get(0), version));
            } else {
                found.putAll(subject.getAll(keys));
            }
        } catch (CacheTimeoutException e) {
            outcome = Event.TIMEOUT;
        } catch (CacheException e) {
            outcome = e.getClass().getSimpleName();
            journal.error(e + ", caused by " + e.getCause());
        }
        long until = journal.now();
        for (String key : keys) {
            journal.add(Kind.READ, 0, key, since, until, found.getOrDefault(key, Event.ABSENT), outcome);
        }
    }

    private void change(Subject subject, String key) throws SQLException {
        if (oneIn(100)) {
            record(Event.EVERY_KEY, "clear", op -> {
                for (String each : HOT_KEYS) {
                    commit(op, each, "");
                }
                subject.clear();
            });
        } else if (oneIn(2)) {
            record(
                    key,
                    "write",
                    op -> subject.write(key, () -> {
                        long version = commitSlowly(op, key);
                        return Database.isDeleted(version) ? null : version;
                    }));
        } else if (oneIn(2)) {
            record(key, "invalidate around the commit", op -> subject.invalidate(key, () -> commitSlowly(op, key)));
        } else {
            record(key, "invalidate after the commit", op -> {
                commit(op, key, "");
                subject.invalidate(key);
            });
        }
    }

    private void record(String key, String how, Change change) throws SQLException {
        long op = journal.newOp();
        long since = journal.now();
        journal.add(Kind.CHANGE, op, key, 0, how);
        String outcome = Event.OK;
        try {
            change.run(op);
        } catch (CacheUnavailableException e) {
            outcome = Event.UNAVAILABLE;
        } catch (InvalidationUnconfirmedException e) {
            outcome = Event.UNCONFIRMED;
        }
        journal.add(Kind.CHANGED, op, key, since, journal.now(), 0, outcome);
    }

    /** Leaves time for faults and other writers on both sides of the commit. */
    private long commitSlowly(long op, String key) throws SQLException {
        dawdle(10 * MILLI);
        long version = commit(op, key, Event.MARKED);
        dawdle(10 * MILLI);
        return version;
    }

    private long commit(long op, String key, String note) throws SQLException {
        long version = database.update(key);
        journal.add(Kind.COMMIT, op, key, version, note);
        return version;
    }

    private static void dawdle(long atMost) {
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(atMost));
    }

    private static boolean oneIn(int cases) {
        return ThreadLocalRandom.current().nextInt(cases) == 0;
    }

    private static String any(List<String> keys) {
        return keys.get(ThreadLocalRandom.current().nextInt(keys.size()));
    }
}
