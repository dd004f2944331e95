package dev.paddock.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.paddock.bench.Contender.Role;
import dev.paddock.bench.LockClient.Guard;
import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMultiLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.redisson.api.RLock;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RedissonClient;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The contenders of the lock scenarios. */
enum LockLibrary {
    PADDOCK("Paddock", Role.PADDOCK),
    REDISSON("Redisson", Role.PEER),
    REDISSON_FAIR("Redisson fair", Role.PEER),
    SPRING_SPIN("Spring spin", Role.PEER),
    SPRING_PUB_SUB("Spring pub/sub", Role.PEER),
    CURATOR("Curator", Role.PEER),
    /** {@code SET NX PX}, then a compare and delete. It cannot wait. */
    BARE_REDIS("floor: bare Lettuce", Role.REFERENCE),
    /** Create an ephemeral node, then delete it. It cannot wait. */
    BARE_ZOOKEEPER("floor: bare ZooKeeper", Role.REFERENCE),
    /** One fair lock in memory for all clients: what waking threads in order costs with no store at all. */
    JDK("fair JDK lock, no store", Role.REFERENCE);

    static final Duration WAIT = Duration.ofSeconds(60);

    private static final Lock JDK_LOCK = new ReentrantLock(true);
    private static final ReadWriteLock JDK_READ_WRITE = new ReentrantReadWriteLock(true);

    final String label;
    final Role role;

    LockLibrary(String label, Role role) {
        this.label = label;
        this.role = role;
    }

    LockClient open(Store store, Scope scope) throws Exception {
        return switch (this) {
            case PADDOCK -> new PaddockLocks(scope.own(LockService.open(store.uri())));
            case REDISSON -> new RedissonLocks(Clients.redisson(store, scope));
            case REDISSON_FAIR -> {
                RedissonClient client = Clients.redisson(store, scope);
                yield name -> guard(client.getFairLock(name));
            }
            case SPRING_SPIN -> spring(RedisLockType.SPIN_LOCK, store, scope);
            case SPRING_PUB_SUB -> spring(RedisLockType.PUB_SUB_LOCK, store, scope);
            case CURATOR -> new CuratorLocks(Clients.curator(store, scope));
            case BARE_REDIS -> bareRedis(Clients.lettuce(store, scope).connect().sync());
            case BARE_ZOOKEEPER ->
                bareZooKeeper(Clients.curator(store, scope).getZookeeperClient().getZooKeeper());
            case JDK -> new JdkLocks();
        };
    }

    private static LockClient spring(RedisLockType type, Store store, Scope scope) {
        RedisLockRegistry registry = new RedisLockRegistry(Clients.spring(store, scope), type.name());
        registry.setRedisLockType(type);
        scope.onClose(registry::destroy);
        return name -> guard(registry.obtain(name));
    }

    private static LockClient bareRedis(RedisCommands<String, String> redis) {
        String release =
                redis.scriptLoad("return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0");
        String owner = UUID.randomUUID().toString();
        return name -> work -> {
            Workload.verify(
                    "OK".equals(redis.set(name, owner, SetArgs.Builder.nx().px(10_000))), "the key was taken");
            work.run();
            redis.evalsha(release, ScriptOutputType.INTEGER, new String[] {name}, owner);
        };
    }

    private static LockClient bareZooKeeper(ZooKeeper client) {
        return name -> work -> {
            String node = client.create("/" + name, new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);
            work.run();
            client.delete(node, -1);
        };
    }

    private static Guard guard(Lock lock) {
        return work -> {
            lock.lock();
            try {
                work.run();
            } finally {
                lock.unlock();
            }
        };
    }

    private record JdkLocks() implements LockClient {
        @Override
        public Guard exclusive(String name) {
            return guard(JDK_LOCK);
        }

        @Override
        public Guard read(String name) {
            return guard(JDK_READ_WRITE.readLock());
        }

        @Override
        public Guard write(String name) {
            return guard(JDK_READ_WRITE.writeLock());
        }
    }

    private record PaddockLocks(LockService locks) implements LockClient {
        @Override
        public Guard exclusive(String name) {
            return leasing(locks.lock(name));
        }

        @Override
        public Guard read(String name) {
            return leasing(locks.readWriteLock(name).readLock());
        }

        @Override
        public Guard write(String name) {
            return leasing(locks.readWriteLock(name).writeLock());
        }

        @Override
        public Guard permit(String name, int permits) {
            return leasing(locks.semaphore(name, permits));
        }

        @Override
        public Guard all(List<String> names) {
            return leasing(locks.lockAll(names));
        }

        @Override
        public CompletionStage<?> aroundAsync(String name, Runnable work) {
            return locks.lock(name).acquireAsync(WAIT).thenCompose(lease -> {
                work.run();
                return lease.closeAsync();
            });
        }

        private static Guard leasing(DistributedLock lock) {
            return work -> {
                try (Lease lease = lock.acquire(WAIT)) {
                    Workload.verify(lease.isValid(), "the lease is not valid");
                    work.run();
                }
            };
        }
    }

    private record RedissonLocks(RedissonClient client) implements LockClient {
        @Override
        public Guard exclusive(String name) {
            return guard(client.getLock(name));
        }

        @Override
        public Guard read(String name) {
            return guard(client.getReadWriteLock(name).readLock());
        }

        @Override
        public Guard write(String name) {
            return guard(client.getReadWriteLock(name).writeLock());
        }

        /** The kind whose permits are leases, like Paddock's and Curator's. */
        @Override
        public Guard permit(String name, int permits) {
            RPermitExpirableSemaphore semaphore = client.getPermitExpirableSemaphore(name);
            semaphore.trySetPermits(permits);
            return work -> {
                String permit = semaphore.acquire(30, SECONDS);
                work.run();
                semaphore.release(permit);
            };
        }

        @Override
        public Guard all(List<String> names) {
            return guard(client.getMultiLock(names.stream().map(client::getLock).toArray(RLock[]::new)));
        }

        @Override
        public CompletionStage<?> aroundAsync(String name, Runnable work) {
            RLock lock = client.getLock(name);
            long owner = 1;
            return lock.lockAsync(owner).thenCompose(locked -> {
                work.run();
                return lock.unlockAsync(owner);
            });
        }
    }

    /** Each guard has its own recipe object: threads that share one all wake at every release. */
    private record CuratorLocks(CuratorFramework client) implements LockClient {
        @Override
        public Guard exclusive(String name) {
            return recipe(new InterProcessMutex(client, path(name)));
        }

        @Override
        public Guard read(String name) {
            return recipe(new InterProcessReadWriteLock(client, path(name)).readLock());
        }

        @Override
        public Guard write(String name) {
            return recipe(new InterProcessReadWriteLock(client, path(name)).writeLock());
        }

        @Override
        public Guard permit(String name, int permits) {
            InterProcessSemaphoreV2 semaphore = new InterProcessSemaphoreV2(client, path(name), permits);
            return work -> {
                var permit = semaphore.acquire();
                work.run();
                permit.close();
            };
        }

        @Override
        public Guard all(List<String> names) {
            return recipe(new InterProcessMultiLock(
                    client, names.stream().map(CuratorLocks::path).toList()));
        }

        private static String path(String name) {
            return "/curator/" + name;
        }

        private static Guard recipe(InterProcessLock lock) {
            return work -> {
                lock.acquire();
                try {
                    work.run();
                } finally {
                    lock.release();
                }
            };
        }
    }
}
