package dev.paddock.bench;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Starts each store at its first use, and keeps it warm for the rest of the run. */
final class Stores implements AutoCloseable {
    private final Map<Store.Kind, Store> running = new EnumMap<>(Store.Kind.class);
    private final Scope scope = new Scope();

    Store get(Store.Kind kind) {
        Store store = running.get(kind);
        if (store == null) {
            store = Store.start(kind, this, scope);
            running.put(kind, store);
        }
        return store;
    }

    List<String> versions() {
        return running.values().stream().map(Store::version).distinct().toList();
    }

    @Override
    public void close() {
        scope.close();
    }
}
