package dev.paddock.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Any kind of loader, in one form.
 *
 * @param maxKeys the most keys in one call
 * @param own whether it is the cache's own, which may also run in the background
 */
record Source<K, V>(Call<K, V> call, int maxKeys, boolean async, boolean own) {
    /** Gives the values in the order of the keys. */
    interface Call<K, V> {
        CompletionStage<List<@Nullable V>> load(List<K> keys) throws Exception;
    }

    static <K, V> Source<K, V> of(Loader<? super K, ? extends V> loader, boolean own) {
        Checks.notNull(loader, "The loader");
        return new Source<>(
                keys -> completedFuture(Collections.<@Nullable V>singletonList(loader.load(keys.get(0)))),
                1,
                false,
                own);
    }

    static <K, V> Source<K, V> ofBatch(BatchLoader<K, V> loader, KeyCodec<K> codec, int maxKeys, boolean own) {
        Checks.notNull(loader, "The batch loader");
        Call<K, V> call = keys -> {
            Map<K, V> found = Checks.notNull(loader.loadAll(new LinkedHashSet<>(keys)), "A batch loader's map");
            return completedFuture(Lists.<K, @Nullable V>map(keys, codec.lookUpIn(found)));
        };
        return new Source<>(call, maxKeys, false, own);
    }

    static <K, V> Source<K, V> ofAsync(Loader<? super K, ? extends CompletionStage<? extends V>> loader) {
        Checks.notNull(loader, "The loader");
        Call<K, V> call = keys -> Checks.notNull(loader.load(keys.get(0)), "An asynchronous loader's stage")
                .thenApply(Collections::<@Nullable V>singletonList);
        return new Source<>(call, 1, true, false);
    }
}
