package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.Codec;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Faults;
import dev.paddock.testbed.Hold;
import dev.paddock.testbed.RedisServer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory never answers with a value that a finished change replaced. */
class NearCacheTest extends Fleet {
    @BeforeEach
    void insert() {
        nearLease = Duration.ofMillis(600);
        table.edit(1);
    }

    private GuardedCache<Long, Post> near(RebuildCoordinator node) {
        GuardedCache<Long, Post> posts = settings(node).nearCache(100).build(table::find);
        bringNear(posts, 1L);
        return posts;
    }

    /** A node with no near cache, past the first lease of the registry. */
    private GuardedCache<Long, Post> writer(RebuildCoordinator node) {
        GuardedCache<Long, Post> posts = posts(node);
        posts.invalidate(0L);
        return posts;
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS", "ZOOKEEPER"})
    void threeNodesReadFlatOutThroughFiveHundredWritesWithNoStaleRead(Backend locks) {
        backend = locks;
        List<GuardedCache<Long, Post>> nodes = List.of(near(node()), near(node()), near(node()));
        assertNoStaleRead(nodes, 500);
    }

    @Test
    void aHitInMemoryNeedsNoRedis() {
        nearLease = LONG;
        FaultProxy link = proxy();
        GuardedCache<Long, Post> posts = near(node(link));
        link.stall();

        assertThat(posts.get(1L)).isSameAs(posts.get(1L)).isPresent();
        assertThat(posts.getAsync(1L)).isCompleted();
        link.resume();
    }

    @Test
    void aWriterThatDiesAfterItsCommitHasAlreadyEmptiedMemory() {
        FaultProxy dying = proxy();
        GuardedCache<Long, Post> writer = writer(node(dying));
        GuardedCache<Long, Post> reader = near(node());

        writer.beginChange(1L);
        table.edit(1);
        dying.refuse();

        until(() -> version(reader, 1) == 1);
    }

    @Test
    void aNodeThatDoesNotHearTheMarkStopsServingWithinOneLease() {
        GuardedCache<Long, Post> writer = writer(node());
        FaultProxy link = proxy();
        GuardedCache<Long, Post> reader = near(node(link));
        link.only("SUBSCRIBE").stall();

        closing(writer.beginChange(1L));
        long marked = System.nanoTime();
        table.edit(1);

        until(() -> System.nanoTime() - marked > nearLease.toNanos());
        assertThat(version(reader, 1)).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLostNotificationNeverLeavesTheOldValue(boolean silently) {
        GuardedCache<Long, Post> writer = writer(node());
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        GuardedCache<Long, Post> reader = near(node);
        Faults subscription = link.only("SUBSCRIBE");
        subscription.stall();
        if (!silently) {
            subscription.reset();
        }

        writer.write(1L, () -> table.edit(1));
        assertThat(version(reader, 1)).isOne();
        assertThat(node.health().nearCachesLeased()).isFalse();

        link.resume();
        bringNear(reader, 1L);
        writer.write(1L, () -> table.edit(1));
        assertThat(version(reader, 1)).isEqualTo(2);
    }

    @Test
    void aMessageThatIsLostOnALiveConnectionIsNoticedByItsNumber() {
        GuardedCache<Long, Post> reader = near(node());
        table.edit(1);
        evict(entryKey(1));

        byte[] laterNumber = ByteBuffer.allocate(8).putDouble(41).array();
        redis.command("HSET", redisKey("leases"), redisKey("posts:changes"), laterNumber);

        until(() -> version(reader, 1) == 1);
    }

    @Test
    void aLostRegistryMakesChangesWaitOutTheLeasesItHeld() {
        GuardedCache<Long, Post> writer = writer(node());
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        GuardedCache<Long, Post> reader = near(node);
        link.stall();
        evict(redisKey("leases"));

        writer.write(1L, () -> table.edit(1));

        assertThat(node.health().nearCachesLeased()).isFalse();
        link.resume();
        assertThat(version(reader, 1)).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"invalidation", "clear", "gap"})
    void aReplyThatWasOvertakenIsNotKept(String overtaker) {
        AtomicReference<Gate> decoding = new AtomicReference<>();
        Codec<Post> codec = new Codec<>() {
            @Override
            public byte[] encode(Post post) {
                return new byte[] {(byte) post.version()};
            }

            @Override
            public Post decode(byte[] bytes) {
                Optional.ofNullable(decoding.getAndSet(null)).ifPresent(Gate::pass);
                return new Post(1, bytes[0]);
            }
        };
        GuardedCache<Long, Post> writer = settings(node()).codec(codec).build(table::find);
        writer.write(1L, () -> table.rows.get(1L));
        FaultProxy link = proxy();
        RebuildCoordinator node = node(link);
        GuardedCache<Long, Post> reader =
                settings(node).codec(codec).nearCache(10).build(table::find);
        Gate held = new Gate();
        decoding.set(held);
        CompletableFuture<Integer> slow = start(() -> version(reader, 1));
        held.awaitReached();

        table.edit(1);
        switch (overtaker) {
            case "invalidation" -> writer.invalidate(1L);
            case "clear" -> writer.clear();
            default -> {
                link.refuse();
                writer.invalidate(1L);
                link.accept();
            }
        }
        until(() -> node.health().nearCachesLeased());
        held.open();

        assertThat(result(slow)).isZero();
        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void aChangeWhoseMarkWasEvictedAnnouncesItsEndToo() {
        GuardedCache<Long, Post> reader = near(node());
        writer(node()).invalidate(1L, () -> {
            until(() -> reader.getIfPresent(1L).isEmpty());
            evict(entryKey(1));
            bringNear(reader, 1L);
            table.edit(1);
        });
        assertThat(version(reader, 1)).isOne();
    }

    @Test
    void aReadDuringADelayedInvalidationLeavesNothingInTheWritersMemory() {
        FaultProxy link = proxy();
        GuardedCache<Long, Post> posts = near(node(link));
        Hold delayed = link.holdRequest(request -> request.contains("FINISH"));
        table.edit(1);
        CompletableFuture<Boolean> invalidation = run(() -> posts.invalidate(1L));
        delayed.awaitHeld();
        CompletableFuture<Optional<Post>> meanwhile = posts.getAsync(1L);

        delayed.release();
        result(invalidation);

        assertThat(version(posts, 1)).isOne();
        assertThat(result(meanwhile)).isPresent();
    }

    @Test
    void writersWaitForAnAcknowledgementButNotForEventualOrClosedNodes() {
        GuardedCache<Long, Post> writer = writer(node());
        nearLease = LONG;
        FaultProxy eventualLink = proxy();
        GuardedCache<Long, Post> eventual =
                settings(node(eventualLink)).eventualNearCache(10).build(table::find);
        bringNear(eventual, 1L);
        RebuildCoordinator closed = node();
        near(closed);
        closed.close();
        FaultProxy strictLink = proxy();
        GuardedCache<Long, Post> strict = near(node(strictLink));
        eventualLink.stall();
        Hold acknowledgement = strictLink.holdRequest(request -> request.contains("PUBLISH"));

        CompletableFuture<Post> write = start(() -> writer.write(1L, () -> table.edit(1)));
        acknowledgement.awaitHeld();
        assertThat(write).isNotDone();
        acknowledgement.release();
        result(write);

        assertThat(version(strict, 1)).isOne();
        assertThat(version(eventual, 1)).isZero();
        eventualLink.resume();
        until(() -> version(eventual, 1) == 1);
    }

    @Test
    void clearingOneCacheEmptiesNoOtherAndScansNothing() {
        redis = closing(RedisServer.start());
        redis.command("ACL", "SETUSER", "default", "-keys", "-scan");
        List<String> names = List.of("user", "user2", "user*", "user:e", "{user}");
        Function<RebuildCoordinator, List<GuardedCache<Long, Post>>> build = node -> names.stream()
                .map(name -> node.cache(name, Long.class, Post.class)
                        .ttl(LONG)
                        .nearCache(10)
                        .build(table::find))
                .toList();
        List<GuardedCache<Long, Post>> here = build.apply(node());
        List<GuardedCache<Long, Post>> there = build.apply(node());
        Stream.concat(here.stream(), there.stream()).forEach(cache -> bringNear(cache, 1L));
        table.edit(1);

        here.get(2).clear();

        assertThat(there.stream().map(cache -> version(cache, 1))).containsExactly(0, 0, 1, 0, 0);
        assertThat(here.stream().map(cache -> version(cache, 1))).containsExactly(0, 0, 1, 0, 0);
    }

    record Page(String section, int number) {}

    @Test
    void keysOfEveryKindAreEvicted() {
        assertEvicted(String.class, "a \"quoted\": {key}");
        assertEvicted(String.class, "42");
        assertEvicted(Integer.class, -1);
        assertEvicted(UUID.class, new UUID(1, 2));
        assertEvicted(Page.class, new Page("ü", 2));
        assertEvicted(byte[].class, new byte[] {0, -1});
    }

    private <K> void assertEvicted(Class<K> type, K key) {
        GuardedCache<K, Post> reader =
                node().cache("any", type, Post.class).ttl(LONG).nearCache(10).build(any -> table.find(1));
        bringNear(reader, key);
        Post edited = table.edit(1);
        node().cache("any", Object.class, String.class).ttl(LONG).build().invalidate(key);
        assertThat(reader.get(key)).contains(edited);
    }
}
