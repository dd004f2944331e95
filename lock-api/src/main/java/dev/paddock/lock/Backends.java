package dev.paddock.lock;

import dev.paddock.lock.spi.LockProvider;
import dev.paddock.lock.spi.LockStore;
import dev.paddock.lock.spi.LockUri;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;

/** Picks a backend by a URI's scheme. */
final class Backends {
    private static final Map<String, String> ARTIFACTS = Map.of(
            "redis", "paddock-lock-redis",
            "rediss", "paddock-lock-redis",
            "redis-sentinel", "paddock-lock-redis",
            "redis-cluster", "paddock-lock-redis",
            "rediss-sentinel", "paddock-lock-redis",
            "rediss-cluster", "paddock-lock-redis",
            "zookeeper", "paddock-lock-zookeeper");

    private Backends() {}

    static LockStore open(String text) {
        LockUri uri = LockUri.parse(text);
        Set<String> known = new TreeSet<>(ARTIFACTS.keySet());
        for (LockProvider provider : ServiceLoader.load(LockProvider.class, LockProvider.class.getClassLoader())) {
            if (provider.schemes().contains(uri.scheme())) {
                return provider.open(uri);
            }
            known.addAll(provider.schemes());
        }
        String artifact = ARTIFACTS.get(uri.scheme());
        throw new IllegalArgumentException(
                artifact == null
                        ? "Unknown lock scheme '" + uri.scheme() + "': start the URI with one of " + known
                        : "The backend for '" + uri.scheme() + "' is not on the class path: add the dependency "
                                + "dev.paddock:" + artifact);
    }
}
