package dev.paddock.bench;

import static dev.paddock.bench.Workload.verify;

import dev.paddock.bench.CacheClient.Spec;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What the threads of a cache scenario do, for any library. */
@FunctionalInterface
interface CacheWork {
    /** Opens one more client of the cache under test. */
    @FunctionalInterface
    interface Opener {
        CacheClient<Post> open(int nearEntries, Function<Long, Post> loader);

        default List<CacheClient<Post>> open(int clients, int nearEntries, Function<Long, Post> loader) {
            return Stream.generate(() -> open(nearEntries, loader))
                    .limit(clients)
                    .toList();
        }
    }

    /** With {@code consistent}, the library promises that no read after a write returns the older value. */
    Workload build(Opener caches, boolean consistent, Scope scope) throws Exception;

    default Contender by(CacheLibrary library) {
        return Contender.timed(library.label, library.role, (store, scope) -> {
            String name =
                    "posts-" + Integer.toHexString(ThreadLocalRandom.current().nextInt());
            Opener opener = (near, loader) -> library.open(new Spec<>(name, Post.class, near, loader), store, scope);
            return build(opener, library == CacheLibrary.PADDOCK, scope);
        });
    }

    static CacheWork hits(int threads, int keys, int bodyLength) {
        return (caches, consistent, scope) -> {
            Source source = new Source(0, bodyLength);
            CacheClient<Post> cache = caches.open(0, source::load);
            readAll(cache, keys);
            return Workload.of(threads, thread -> watch -> {
                        long id = ThreadLocalRandom.current().nextInt(keys);
                        source.verify(id, cache.get(id));
                    })
                    .checkedBy(() -> verify(source.loads() == keys, "a hit ran the loader"));
        };
    }

    static CacheWork pages(int keys) {
        return (caches, consistent, scope) -> {
            Source source = new Source(0, Post.USUAL_BODY);
            CacheClient<Post> cache = caches.open(0, source::load);
            readAll(cache, keys);
            List<Long> page = LongStream.range(0, keys).boxed().toList();
            return Workload.of(1, thread -> watch -> {
                        Collection<Post> posts = cache.getAll(page);
                        long sum = posts.stream().mapToLong(Post::id).sum();
                        verify(posts.size() == keys && sum == keys * (keys - 1L) / 2, "the page is incomplete");
                    })
                    .checkedBy(() -> verify(source.loads() == keys, "a hit ran the loader"));
        };
    }

    /** Every read is of a new key. */
    static CacheWork misses(int threads) {
        return (caches, consistent, scope) -> {
            Source source = new Source(0, Post.USUAL_BODY);
            CacheClient<Post> cache = caches.open(0, source::load);
            AtomicLong ids = new AtomicLong();
            return Workload.of(threads, thread -> watch -> {
                        long id = ids.incrementAndGet();
                        source.verify(id, cache.get(id));
                    })
                    .checkedBy(() -> {
                        // Spring's annotations store in the background.
                        Thread.sleep(20);
                        source.verify(ids.get(), cache.get(ids.get()));
                        verify(source.loads() == ids.get(), "a key was not stored, or was loaded twice");
                    });
        };
    }

    /** All callers miss one key. The loader ends 30 ms after the last has started, and the clock starts then. */
    static CacheWork herd(int clients, int threadsEach) {
        return (caches, consistent, scope) -> {
            int callers = clients * threadsEach;
            Source source = new Source(0, Post.USUAL_BODY);
            AtomicReference<CountDownLatch> arrivals = new AtomicReference<>(new CountDownLatch(0));
            AtomicLong loadedAt = new AtomicLong();
            List<CacheClient<Post>> nodes = caches.open(clients, 0, id -> {
                for (CountDownLatch waiting = arrivals.get(); waiting != null && waiting.getCount() > 0; ) {
                    LockSupport.parkNanos(1_000_000);
                }
                LockSupport.parkNanos(30_000_000);
                loadedAt.set(System.nanoTime());
                return source.load(id);
            });
            ExecutorService pool = Crew.pool(callers, scope);
            return Workload.of(1, thread -> watch -> {
                long id = source.loads();
                CountDownLatch arrived = new CountDownLatch(callers);
                arrivals.set(arrived);
                runAll(pool, callers, caller -> () -> {
                    arrived.countDown();
                    return source.verify(id, nodes.get(caller % clients).get(id));
                });
                watch.startedAt = loadedAt.get();
                verify(source.loads() == id + 1, "the herd ran more than one load");
            });
        };
    }

    /** Each thread writes its own keys through the first node. With near caches, every node has read every key. */
    static CacheWork writes(int threads, int nearNodes) {
        return (caches, consistent, scope) -> {
            int keys = 128;
            Source source = new Source(keys, Post.USUAL_BODY);
            List<CacheClient<Post>> nodes =
                    caches.open(Math.max(nearNodes, 1), nearNodes == 0 ? 0 : 1000, source::load);
            Workload.Check allCurrent = () -> {
                // The peers' near caches are told later.
                Thread.sleep(consistent ? 0 : 100);
                for (CacheClient<Post> node : nodes) {
                    for (int id = 0; id < keys; id++) {
                        long version = source.verify(id, node.get((long) id)).version();
                        verify(version == source.version(id), "a node kept an old value");
                    }
                }
            };
            awaitFirstWrite(nodes.get(0), source);
            allCurrent.run();
            return Workload.of(threads, thread -> watch -> {
                        int id = ThreadLocalRandom.current().nextInt(keys / threads) * threads + thread;
                        nodes.get(0).write((long) id, () -> source.update(id));
                    })
                    .checkedBy(allCurrent);
        };
    }

    /** 4 x 16 on 10,000 keys, where the key of rank n is picked about 1/n as often as the first. 5% are writes. */
    static CacheWork skewedMix(int nearEntries) {
        return (caches, consistent, scope) -> {
            int keys = 10_000;
            Source source = new Source(keys, Post.USUAL_BODY);
            AtomicLongArray written = new AtomicLongArray(keys);
            List<CacheClient<Post>> nodes = caches.open(4, nearEntries, source::load);
            awaitFirstWrite(nodes.get(0), source);
            readAll(nodes.get(0), keys);
            return Workload.of(64, thread -> watch -> {
                CacheClient<Post> node = nodes.get(thread % 4);
                int id = (int) Math.pow(keys, ThreadLocalRandom.current().nextDouble()) - 1;
                if (ThreadLocalRandom.current().nextInt(100) < 95) {
                    long atLeast = consistent ? written.get(id) : 0;
                    verify(source.verify(id, node.get((long) id)).version() >= atLeast, "a stale read");
                } else {
                    long atLeast = source.version(id) + 1;
                    node.write((long) id, () -> source.update(id));
                    written.accumulateAndGet(id, atLeast, Math::max);
                }
            });
        };
    }

    /** Paddock's first write in a new namespace waits for one near lease, which would pass for the warm-up. */
    private static void awaitFirstWrite(CacheClient<Post> cache, Source source) {
        cache.write(0L, () -> source.update(0));
    }

    /** Reads every key from zero up once, on several threads. */
    static void readAll(CacheClient<?> cache, int keys) throws InterruptedException, ExecutionException {
        int threads = Math.min(keys / 8 + 1, 32);
        AtomicInteger next = new AtomicInteger();
        try (Scope scope = new Scope()) {
            runAll(Crew.pool(threads, scope), threads, thread -> () -> {
                for (long id; (id = next.getAndIncrement()) < keys; ) {
                    verify(cache.get(id) != null, "a row is absent");
                }
                return true;
            });
        }
    }

    private static void runAll(ExecutorService pool, int count, IntFunction<Callable<Object>> task)
            throws InterruptedException, ExecutionException {
        for (Future<Object> done :
                pool.invokeAll(IntStream.range(0, count).mapToObj(task).toList())) {
            done.get();
        }
    }
}
