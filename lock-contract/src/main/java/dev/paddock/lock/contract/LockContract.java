package dev.paddock.lock.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.LockService;
import dev.paddock.lock.spi.LockProvider;
import dev.paddock.lock.spi.LockUri;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.ServiceLoader;
import org.junit.jupiter.api.AfterEach;

/**
 * The contract of a lock backend, as JUnit tests. A subclass names a store and says what is in it. After each test,
 * with its clients still open, nothing may be left in the store, and no claim may still be open or renewed.
 */
public abstract class LockContract
        implements ExclusiveContract, SharedContract, ScopeContract, GroupContract, LifetimeContract {
    private final List<LockService> clients = new ArrayList<>();
    private final List<WatchedStore> stores = new ArrayList<>();

    protected LockContract() {}

    /** A URI with the given lease, for names that are the same within one test and shared with no other. */
    protected abstract String uri(Duration lease);

    /** The keys, nodes and watches in the store that belong to this test's names. */
    protected abstract Collection<String> leftovers();

    @Override
    public final LockService client(Duration lease) {
        LockUri uri = LockUri.parse(uri(lease));
        LockProvider provider = ServiceLoader.load(LockProvider.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(candidate -> candidate.schemes().contains(uri.scheme()))
                .findFirst()
                .orElseThrow(() -> new AssertionError("No LockProvider has the scheme " + uri.scheme()));
        WatchedStore store = new WatchedStore(provider.open(uri));
        stores.add(store);
        LockService client = LockService.of(store);
        clients.add(client);
        return client;
    }

    @AfterEach
    final void nothingIsLeft() {
        try {
            Clients.eventually(() -> {
                assertThat(stores)
                        .allSatisfy(store -> assertThat(store.openClaims())
                                .as("claims not released")
                                .isEmpty());
                assertThat(leftovers()).as("left in the store").isEmpty();
            });
            assertThat(stores).allSatisfy(store -> assertThat(store.misuses()).isEmpty());
        } finally {
            clients.forEach(LockService::close);
        }
    }
}
