package dev.paddock.bench;

import dev.paddock.bench.CacheClient.Spec;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;

/** Near-cache hits on random keys. They never leave the process, so JMH times them. */
@State(org.openjdk.jmh.annotations.Scope.Benchmark)
public class NearHitBenchmark {
    @Param("PADDOCK")
    public CacheLibrary library = CacheLibrary.PADDOCK;

    @Param("1000")
    public int keys;

    @Param("")
    public String address = "";

    private final Scope scope = new Scope();
    private final Source source = new Source(0, Post.USUAL_BODY);
    private Long[] ids = {};
    private CacheClient<?> cache = key -> null;

    public NearHitBenchmark() {}

    @Setup
    public void fill(BenchmarkParams params) throws Exception {
        ids = LongStream.range(0, keys).boxed().toArray(Long[]::new);
        cache = params.getBenchmark().endsWith(".mutable")
                ? open(Post.Mutable.class, id -> Post.Mutable.copyOf(source.load(id)))
                : open(Post.class, source::load);
        // Twice, for libraries that fill their near cache only from a read of Redis.
        CacheWork.readAll(cache, keys);
        CacheWork.readAll(cache, keys);
    }

    @TearDown
    public void close() {
        scope.close();
        Workload.verify(source.loads() == keys, "a hit ran the loader");
    }

    @Benchmark
    public @Nullable Object immutable() {
        Long id = anyId();
        Object value = cache.get(id);
        Workload.verify(value instanceof Post post && post.id() == id, "another key's value");
        return value;
    }

    @Benchmark
    public @Nullable Object mutable() {
        Long id = anyId();
        Object value = cache.get(id);
        Workload.verify(value instanceof Post.Mutable post && post.id == id, "another key's value");
        return value;
    }

    private Long anyId() {
        return ids[ThreadLocalRandom.current().nextInt(ids.length)];
    }

    private <V> CacheClient<V> open(Class<V> type, Function<Long, V> loader) {
        Store store = new Store(Store.Kind.REDIS, "redis://" + address, address, "", () -> 0, () -> {});
        return library.open(new Spec<>(UUID.randomUUID().toString(), type, 2 * keys, loader), store, scope);
    }
}
