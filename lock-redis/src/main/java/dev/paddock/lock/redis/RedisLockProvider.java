package dev.paddock.lock.redis;

import dev.paddock.lock.spi.LockProvider;
import dev.paddock.lock.spi.LockStore;
import dev.paddock.lock.spi.LockUri;
import dev.paddock.redis.Redis;
import dev.paddock.redis.RedisAddress;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Opens Redis URIs for {@link dev.paddock.lock.LockService#open}. Public only for {@link java.util.ServiceLoader}. */
public final class RedisLockProvider implements LockProvider {
    @Override
    public Set<String> schemes() {
        return Set.copyOf(RedisAddress.SCHEMES);
    }

    @Override
    public LockStore open(LockUri uri) {
        uri.allowOptions(Stream.concat(Stream.of("namespace", "eviction", "#"), RedisAddress.OPTIONS.stream())
                .toArray(String[]::new));
        Optional<String> eviction = uri.option("eviction");
        if (!eviction.orElse("accept").equalsIgnoreCase("accept")) {
            throw new IllegalArgumentException(
                    "Option eviction=" + eviction.get() + " is unknown: write eviction=accept, or leave it out");
        }
        String namespace = uri.option("namespace").orElse(StoreOptions.DEFAULT.namespace());
        StoreOptions options = new StoreOptions(uri.settings(), namespace, eviction.isPresent());
        String address = uri.without("lease", "timeout", "namespace", "eviction");
        return RedisStore.open(() -> Redis.open(address, options.settings().timeout()), options);
    }
}
