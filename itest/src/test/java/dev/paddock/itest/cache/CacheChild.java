package dev.paddock.itest.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockService;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A node in a JVM of its own. Each load says so, and waits for a line that gives the version it is to find. */
final class CacheChild {
    private CacheChild() {}

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (LockService locks = LockService.open(args[0]);
                RebuildCoordinator node = RebuildCoordinator.builder(locks)
                        .redis(args[1])
                        .namespace(args[2])
                        .storeTimeout(Fleet.PATIENCE)
                        .build()) {
            node.cache("values", Long.class, ValuesTest.Everything.class)
                    .ttl(Fleet.LONG)
                    .build(id -> ValuesTest.everything())
                    .get(1L);
            GuardedCache<Long, Post> posts = Fleet.settings(node)
                    .loadTimeout(Fleet.LONG)
                    .build(id -> {
                        System.out.println("loading");
                        return new Post(id, Integer.parseInt(in.readLine()));
                    });
            System.out.println("ready");
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                long id = Long.parseLong(line);
                long before = posts.stats().misses();
                List<CompletableFuture<Optional<Post>>> herd =
                        Stream.generate(() -> posts.getAsync(id)).limit(50).toList();
                Fleet.until(
                        () -> posts.stats().misses() % 50 == 0 && posts.stats().misses() > before);
                System.out.println("missed");
                System.out.println("got "
                        + Fleet.results(herd).stream()
                                .map(post -> post.orElseThrow().version())
                                .distinct()
                                .toList());
            }
        }
    }
}
