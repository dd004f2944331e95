package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.cache.spi.Lookup;
import dev.paddock.cache.spi.Transaction;
import dev.paddock.cache.spi.Transactions;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Hold;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The seam for transaction managers. */
class TransactionsTest extends Fleet {
    @SuppressWarnings("ThreadLocalUsage") // One for each test.
    private final ThreadLocal<Open> current = new ThreadLocal<>();

    private volatile Duration ageOutside = Duration.ZERO;
    private GuardedCache<Long, Post> posts;
    private GuardedCache<Long, Post> elsewhere;

    /** A transaction over a snapshot of the table. */
    private final class Open implements Transaction {
        final long began = System.nanoTime();
        final Map<Long, Post> view = new HashMap<>(table.rows);
        final Map<Long, Post> written = new HashMap<>();
        final List<Consumer<Boolean>> callbacks = new ArrayList<>();
        final boolean readOnly;

        Open(boolean readOnly) {
            this.readOnly = readOnly;
            current.set(this);
        }

        Post edit(long id) {
            written.put(id, new Post(id, view.get(id).version() + 1));
            view.putAll(written);
            return view.get(id);
        }

        void end(boolean commit) {
            if (commit) {
                table.rows.putAll(written);
            }
            current.remove();
            callbacks.forEach(callback -> callback.accept(commit));
        }

        @Override
        public Duration viewAge() {
            return Duration.ofNanos(System.nanoTime() - began);
        }

        @Override
        public boolean isReadOnly() {
            return readOnly;
        }

        @Override
        public void afterCompletion(Consumer<Boolean> callback) {
            callbacks.add(callback);
        }
    }

    private RebuildCoordinator.Builder following(RebuildCoordinator.Builder settings) {
        return settings.transactions(new Transactions() {
            @Override
            public Transaction current() {
                return current.get();
            }

            @Override
            public Duration viewAge() {
                return ageOutside;
            }
        });
    }

    private Post find(long id) throws InterruptedException {
        return current.get() == null ? table.find(id) : current.get().view.get(id);
    }

    @BeforeEach
    void build() {
        table.edit(1);
        posts = settings(node(this::following)).nearCache(10).build(this::find);
        elsewhere = posts();
    }

    /** Leaves a ticket that is older than the next transaction, by more than its age can be measured to. */
    private void leaveTicket() throws InterruptedException {
        elsewhere.access().lookup(1L);
        Thread.sleep(50);
    }

    private int seenByAnotherThread() {
        return result(start(() -> version(posts, 1)));
    }

    @ParameterizedTest
    @CsvSource({"write,true", "write,false", "evict,true", "evict,false", "clear,true", "clear,false"})
    void aChangeIsSeenByItsOwnTransactionAtOnceAndByOthersOnlyAfterItsCommit(String how, boolean commit) {
        bringNear(posts, 1L);
        Open transaction = new Open(false);
        Post edited = transaction.edit(1);
        switch (how) {
            case "write" -> posts.write(1L, () -> edited);
            case "evict" -> posts.invalidate(1L);
            default -> posts.clear();
        }

        assertThat(version(posts, 1)).isOne();
        assertThat(result(posts.getAsync(1L))).contains(edited);
        assertThat(seenByAnotherThread()).isZero();
        assertThat(version(elsewhere, 1)).isZero();
        assertThat(version(posts, 1)).isOne();
        transaction.end(commit);

        assertThat(elsewhere.getIfPresent(1L).isPresent()).isEqualTo(commit && how.equals("write"));
        assertThat(List.of(version(posts, 1), version(elsewhere, 1))).containsOnly(commit ? 1 : 0);
    }

    @Test
    void theLastChangeOfAKeyInATransactionCounts() {
        Open transaction = new Open(false);
        posts.write(1L, () -> transaction.edit(1));
        posts.write(1L, () -> transaction.edit(1));
        transaction.end(true);
        assertThat(elsewhere.getIfPresent(1L)).contains(new Post(1, 2));

        Open next = new Open(false);
        posts.write(1L, () -> next.edit(1));
        posts.invalidate(1L, () -> next.edit(1));
        next.end(true);
        assertThat(version(elsewhere, 1)).isEqualTo(4);

        Open nested = new Open(false);
        posts.write(1L, () -> {
            Post outer = nested.edit(1);
            posts.invalidate(1L, () -> nested.edit(1));
            return outer;
        });
        nested.end(true);
        assertThat(version(elsewhere, 1)).isEqualTo(6);
    }

    @Test
    void aValueThatChangesBeforeTheCommitIsOnlyInvalidated() {
        GuardedCache<Long, int[]> arrays = node(this::following)
                .cache("arrays", Long.class, int[].class)
                .ttl(LONG)
                .build();
        Open transaction = new Open(false);
        arrays.write(1L, () -> new int[] {1})[0]++;
        transaction.end(true);
        assertThat(arrays.getIfPresent(1L)).isEmpty();
    }

    @Test
    void whatAWritableTransactionLoadsIsStoredAfterItsCommit() {
        until(() -> {
            Open transaction = new Open(false);
            posts.get(1L);
            assertThat(elsewhere.getIfPresent(1L)).isEmpty();
            transaction.end(true);
            return elsewhere.getIfPresent(1L).isPresent();
        });
    }

    @Test
    void whatAWritableTransactionLoadsReachesNobodyElseIfItRollsBack() throws Exception {
        leaveTicket();
        Open transaction = new Open(false);
        transaction.edit(1);

        assertThat(version(posts, 1)).isOne();
        assertThat(result(start(() -> posts.getIfPresent(1L)))).isEmpty();
        transaction.end(false);

        assertThat(elsewhere.getIfPresent(1L)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDeferredFillIsRefusedAfterAnothersChange(boolean inTwoSteps) throws Exception {
        leaveTicket();
        Open transaction = new Open(false);
        if (inTwoSteps) {
            assertThat(result(posts.access().lookup(1L).fill(find(1)))).isFalse();
        } else {
            posts.get(1L);
        }
        elsewhere.invalidate(1L, () -> table.edit(1));

        transaction.end(true);

        assertThat(posts.stats().refusedStores()).isOne();
        assertThat(version(posts, 1)).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"get", "two steps", "clear"})
    void aSnapshotFromBeforeAChangeIsNotStoredButALaterOneIs(String how) throws Exception {
        leaveTicket();
        Open old = new Open(true);
        table.edit(1);
        if (how.equals("clear")) {
            elsewhere.clear();
        } else {
            elsewhere.invalidate(1L);
        }

        if (how.equals("two steps")) {
            assertThat(result(posts.access().lookup(1L).fill(find(1)))).isFalse();
        } else {
            assertThat(version(posts, 1)).isZero();
        }
        old.end(true);
        assertThat(posts.getIfPresent(1L)).isEmpty();

        until(() -> {
            Open later = new Open(true);
            assertThat(version(posts, 1)).isOne();
            later.end(true);
            return elsewhere.getIfPresent(1L).isPresent();
        });
    }

    @Test
    void aCallerOutsideTakesNothingFromAnOlderSnapshotsFlight() {
        Gate began = new Gate();
        Gate loading = new Gate();
        CompletableFuture<Optional<Post>> old = start(() -> {
            new Open(true);
            began.pass();
            return posts.get(1L, id -> {
                loading.pass();
                return find(id);
            });
        });
        began.awaitReached();
        elsewhere.invalidate(1L, () -> table.edit(1));
        began.open();
        loading.awaitReached();
        CompletableFuture<Integer> outside = start(() -> version(posts, 1));
        until(() -> posts.stats().misses() == 2);

        loading.open();

        assertThat(result(old)).contains(new Post(1, 0));
        assertThat(result(outside)).isOne();
    }

    @Test
    void anOldViewOutsideAnyTransactionIsNotStoredEither() {
        ageOutside = Duration.ofDays(365);
        posts.get(1L);
        assertThat(posts.getIfPresent(1L)).isEmpty();
    }

    @Test
    void aFailedInvalidationAfterACommitIsRetriedAndDoesNotThrow() {
        FaultProxy link = proxy();
        GuardedCache<Long, Post> cut = posts(
                closing(following(builder(lockUri())).redis(redis.uri(link)).build()));
        Open transaction = new Open(false);
        cut.write(1L, () -> transaction.edit(1));
        link.refuse();

        transaction.end(true);

        assertThat(cut.stats().retryBacklog()).isOne();
        link.accept();
        until(() -> cut.stats().retryBacklog() == 0);
        assertThat(redis.number("EXISTS", entryKey(1))).isZero();
    }

    @Test
    void aMissCanBeFilledThroughAnotherCacheOfItsName() {
        GuardedCache<Long, String> texts =
                node().cache("posts", Long.class, String.class).ttl(LONG).build();
        assertThat(result(texts.access().fill(posts.access().lookup(1L), "text")))
                .isTrue();
        assertThat(texts.getIfPresent(1L)).contains("text");
    }

    @Test
    void aLookupTellsAMissFromAnAbsenceAndItsLateFillIsRefused() {
        Lookup<Post> miss = result(posts.access().lookupAsync(2L));
        assertThat(miss.isHit()).isFalse();
        assertThat(result(miss.fill(null))).isTrue();
        assertThat(posts.access().lookup(2L))
                .extracting(Lookup::isHit, Lookup::value)
                .containsExactly(true, null);

        Lookup<Post> late = posts.access().lookup(1L);
        elsewhere.invalidate(1L, () -> table.edit(1));
        assertThat(result(late.fill(new Post(1, 0)))).isFalse();
        assertThat(version(posts, 1)).isOne();
    }

    @Test
    void aCallerWithAnOldViewTakesNothingFromAFlightOlderThanItsOwnChange() {
        Gate query = table.holdNextQuery();
        CompletableFuture<Integer> early = start(() -> version(posts, 1));
        query.awaitReached();
        ageOutside = Duration.ofDays(365);
        posts.invalidate(1L, () -> table.edit(1));
        CompletableFuture<Integer> late = start(() -> version(posts, 1));
        until(() -> posts.stats().misses() == 2);

        query.open();

        assertThat(result(early)).isZero();
        assertThat(result(late)).isOne();
    }

    @Test
    void aFilterIsNotBuiltFromASnapshotThatLacksARow() throws InterruptedException {
        GuardedCache<Long, Post> filtered = settings(node(this::following))
                .bloomFilter(
                        100, 1e-6, () -> (current.get() == null ? table.rows : current.get().view).keySet().stream())
                .build(this::find);
        Open transaction = new Open(true);
        elsewhere.invalidate(2L, () -> table.edit(2));

        assertThatThrownBy(filtered::rebuildFilter).hasMessageContaining("outside the transaction");

        transaction.end(true);
        filtered.rebuildFilter();
        assertThat(filtered.get(2L)).isPresent();
    }

    @Test
    void aValueThatALaterClearOutdatedIsNeverSentSinceItCouldOvertakeThatClear() {
        FaultProxy link = proxy();
        GuardedCache<Long, Post> writer = settings(closing(
                        following(builder(lockUri())).redis(redis.uri(link)).build()))
                .build(this::find);
        Open transaction = new Open(false);
        writer.write(1L, () -> transaction.edit(1));
        transaction.edit(1);
        writer.clear();

        try (Hold value = link.holdRequest(request -> request.contains("\"version\""))) {
            transaction.end(true);
            assertThat(value.wasHeld()).isFalse();
        }
        assertThat(version(elsewhere, 1)).isEqualTo(2);
    }
}
