package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.testbed.RedisCluster;
import dev.paddock.testbed.RedisServer;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The cache on Redis Cluster. */
class ClusterTest extends Fleet {
    private static RedisCluster cluster;

    @BeforeAll
    static void startCluster() {
        cluster = RedisCluster.start();
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    private String keyOf(RedisCluster on, long id) {
        return on.keys(namespace + ":cache:*:posts:e:" + id).get(0);
    }

    private RedisServer home(RedisCluster on) {
        return on.ownerOf(on.slotOf(redisKey("leases")));
    }

    @Test
    void pagesClearsAndTheFilterSpanAllPrimariesWithAnyKeys() throws Exception {
        RedisClusterClient client =
                closing(RedisClusterClient.create(cluster.nodes().get(0).uri()));
        RebuildCoordinator node =
                closing(builder(cluster.uri() + "?timeout=10s").redis(client).build());
        List<String> keys = IntStream.range(0, 600)
                .mapToObj(i -> List.of("a{b}c", "{}", "}{").get(i % 3) + i)
                .toList();
        AtomicInteger queries = new AtomicInteger();
        GuardedCache<String, String> texts = node.cache("a{b}", String.class, String.class)
                .ttl(LONG)
                .bloomFilter(600, 1e-6, keys::stream)
                .batchLoader(asked -> {
                    int query = queries.incrementAndGet();
                    return asked.stream().collect(Collectors.toMap(key -> key, key -> key + "@" + query));
                })
                .build();
        texts.rebuildFilter();

        assertThat(texts.getAll(keys))
                .hasSize(600)
                .allSatisfy((key, text) -> assertThat(text).isEqualTo(key + "@1"));
        assertThat(texts.get("unknown")).isEmpty();
        assertThat(texts.getAll(keys).values()).allMatch(text -> text.endsWith("@1"));
        cluster.primaries()
                .forEach(primary ->
                        assertThat(primary.keys(namespace + ":cache:*:e:*")).hasSizeGreaterThan(100));
        texts.clear();
        assertThat(texts.getAll(keys).values()).allMatch(text -> text.endsWith("@2"));

        node.close();
        client.connect().close();
    }

    @Test
    void heartbeatsAndAnnouncementsPassThroughOneShardAndNoReadIsStale() {
        nearLease = Duration.ofMillis(600);
        List<GuardedCache<Long, Post>> nodes = Stream.generate(
                        () -> settings(node(cluster.uri())).nearCache(10).build(table::find))
                .limit(2)
                .toList();
        table.edit(1);
        nodes.forEach(node -> bringNear(node, 1L));
        assertNoStaleRead(nodes, 100);

        cluster.primaries().forEach(primary -> primary.command("CONFIG", "RESETSTAT"));
        Table.ids(100, 130).forEach(id -> nodes.get(0).write(id, () -> table.edit(id)));
        assertThat(cluster.primaries())
                .filteredOn(primary -> primary.info("commandstats").containsKey("cmdstat_publish"))
                .containsExactly(home(cluster));
    }

    @Test
    void aReaderThatStartsAfterAWriteTakesNothingFromAFlightWhoseStoreWasAccepted() {
        GuardedCache<Long, Post> writer = posts(node(cluster.uri()));
        GuardedCache<Long, Post> reader =
                settings(node(cluster.uri())).batchLoader(table::findAll).build();
        List<Long> ids = table.insert(0, 20);
        writer.getAll(ids);
        Map<Boolean, List<Long>> atHome = ids.stream()
                .collect(Collectors.partitioningBy(
                        id -> cluster.ownerOf(cluster.slotOf(keyOf(cluster, id))) == home(cluster)));
        long stored = atHome.get(true).get(0);
        long delayed = atHome.get(false).get(0);
        RedisServer slow = cluster.ownerOf(cluster.slotOf(keyOf(cluster, delayed)));
        writer.clear();
        Gate query = table.holdNextQuery();
        CompletableFuture<Map<Long, Post>> page = start(() -> reader.getAll(List.of(stored, delayed)));
        query.awaitReached();
        slow.command("CLIENT", "PAUSE", 9000, "WRITE");
        query.open();
        until(() -> writer.getIfPresent(stored).isPresent());

        writer.invalidate(stored, () -> table.edit(stored));
        CompletableFuture<Integer> later = start(() -> version(reader, stored));
        until(() -> reader.stats().misses() == 3);
        assertThat(page).isNotDone();
        slow.command("CLIENT", "UNPAUSE");

        assertThat(result(later)).isOne();
    }

    @Test
    void entriesStayRightWhenTheirSlotMoves() {
        GuardedCache<Long, Post> posts = posts(node(cluster.uri()));
        table.edit(1);
        posts.get(1L);

        posts.write(1L, () -> {
            cluster.moveSlot(cluster.slotOf(keyOf(cluster, 1)));
            return table.edit(1);
        });

        assertThat(version(posts, 1)).isOne();
        assertThat(posts.getIfPresent(1L)).isPresent();
    }

    @Test
    void aPrimaryThatFailsOverBringsNoOldValueBackAndNeedsNoRestart() {
        storeTimeout = Duration.ofSeconds(2);
        RedisCluster replicated = closing(RedisCluster.startWithReplicas());
        RebuildCoordinator node = node(replicated.uri());
        GuardedCache<Long, Post> posts =
                settings(node).nearCache(100).batchLoader(table::findAll).build();
        List<Long> ids = table.insert(0, 50);
        posts.getAll(ids);
        RedisServer primary = home(replicated);
        List<RedisServer> replicas = replicated.nodes().stream()
                .filter(server -> !server.isPrimary())
                .toList();
        until(() -> replicas.stream()
                        .mapToInt(replica -> replica.keys("*:posts:e:*").size())
                        .sum()
                == 50);
        replicas.forEach(replica -> replica.command("CONFIG", "SET", "masterauth", "keeps it from reconnecting"));
        primary.command("CLIENT", "KILL", "TYPE", "replica");
        ids.forEach(table::edit);
        posts.invalidateAll(ids);

        primary.kill();
        until(() -> replicas.stream().anyMatch(RedisServer::isPrimary));
        RedisServer successor =
                replicas.stream().filter(RedisServer::isPrimary).findAny().orElseThrow();
        replicated.awaitHealthy();

        assertThat(successor.keys("*:posts:e:*")).isNotEmpty();
        until(() -> {
            long loads = posts.stats().loads();
            assertThat(posts.getAll(ids)).isEqualTo(table.rows);
            return posts.stats().loads() == loads && node.health().nearCachesLeased();
        });
        posts.write(1L, () -> table.edit(1));
        assertThat(version(posts, 1)).isEqualTo(2);
    }
}
