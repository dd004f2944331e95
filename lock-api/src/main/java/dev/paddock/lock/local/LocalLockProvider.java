package dev.paddock.lock.local;

import dev.paddock.lock.spi.LockProvider;
import dev.paddock.lock.spi.LockStore;
import dev.paddock.lock.spi.LockUri;
import java.util.Set;

/** Opens {@code local:} URIs. Public only for {@link java.util.ServiceLoader}. */
public final class LocalLockProvider implements LockProvider {
    @Override
    public Set<String> schemes() {
        return Set.of("local");
    }

    @Override
    public LockStore open(LockUri uri) {
        uri.allowOptions();
        return new LocalStore(uri.toString(), uri.settings());
    }
}
