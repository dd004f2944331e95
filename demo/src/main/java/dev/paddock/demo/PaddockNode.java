package dev.paddock.demo;

import dev.paddock.cache.CacheBuilder;
import dev.paddock.cache.GuardedCache;
import dev.paddock.cache.RebuildCoordinator;
import dev.paddock.lock.LockService;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The same blog on Paddock. The lock URI alone picks Redis or ZooKeeper. */
final class PaddockNode implements Node {
    /** This node's share of the database's connections. */
    static final int MAX_LOADS = Database.CONNECTIONS / Fleet.NODES;

    final RebuildCoordinator coordinator;
    final GuardedCache<Long, Post> posts;
    private final Database database;
    private final LockService locks;

    PaddockNode(
            Database database,
            String lockUri,
            String redisUri,
            String cacheName,
            UnaryOperator<CacheBuilder<Long, Post>> settings) {
        this.database = database;
        locks = LockService.open(lockUri);
        coordinator = RebuildCoordinator.builder(locks)
                .redis(redisUri)
                .maxConcurrentLoads(MAX_LOADS)
                .build();
        posts = settings.apply(coordinator.cache(cacheName, Long.class, Post.class))
                .batchLoader(database::findAll)
                .build(database::find);
    }

    @Override
    public Optional<Post> read(long id) {
        return posts.get(id);
    }

    @Override
    public Post edit(long id, String title) {
        return Objects.requireNonNull(posts.write(id, () -> database.update(id, title)));
    }

    @Override
    public void close() {
        coordinator.close();
        locks.close();
    }
}
