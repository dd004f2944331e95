package dev.paddock.cache;

import dev.paddock.cache.OpenChange.Mark;
import dev.paddock.cache.OpenChange.Target;
import dev.paddock.cache.Scopes.Place;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A caller's part in a change. Outside a transaction its end finishes the change; inside one, the transaction's does. */
final class ChangeHandle<V> implements Change<V> {
    private final List<Mark> marks;
    private final BiFunction<Mark, V, @Nullable Op> encoder;
    private final Runnable finish;
    private final AtomicBoolean ended = new AtomicBoolean();

    private ChangeHandle(List<Mark> marks, BiFunction<Mark, V, @Nullable Op> encoder, Runnable finish) {
        this.marks = marks;
        this.encoder = encoder;
        this.finish = finish;
        marks.forEach(mark -> mark.latest = this);
    }

    /**
     * Begins a change of distinct keys.
     *
     * @param ordered whether to take the write locks even without strict locking
     * @param encoder makes the fill for a committed value, or null if it cannot be cached
     */
    static <V> ChangeHandle<V> begin(
            Node node, List<Target> targets, boolean ordered, BiFunction<Mark, V, @Nullable Op> encoder) {
        node.checkOpen();
        if (targets.isEmpty()) {
            return new ChangeHandle<>(List.of(), encoder, () -> {});
        }
        List<Place> places = Lists.map(targets, Target::place);
        TransactionScope transaction = node.scopes.current();
        if (transaction != null) {
            List<Target> unmarked = Lists.filter(targets, target -> !transaction.isMarked(target.place()));
            if (!unmarked.isEmpty()) {
                transaction.add(new OpenChange(node, unmarked, ordered));
            }
            return new ChangeHandle<>(transaction.reopen(places), encoder, () -> {});
        }
        OpenChange change = new OpenChange(node, targets, ordered);
        Thread thread = Thread.currentThread();
        node.scopes.enter(thread, places);
        return new ChangeHandle<>(change.marks, encoder, () -> {
            try {
                node.await(change.finish());
            } finally {
                node.scopes.exit(thread, places);
            }
        });
    }

    @Override
    public void committed(@Nullable V value) {
        if (ended.getAndSet(true)) {
            throw new IllegalStateException("The change has already ended: call committed(...) once, before close()");
        }
        end(value);
    }

    @Override
    public void close() {
        if (!ended.getAndSet(true)) {
            end(null);
        }
    }

    private void end(@Nullable V value) {
        try {
            for (Mark mark : marks) {
                mark.forgetValue();
                if (value != null && mark.latest == this) {
                    mark.setValue(() -> encoder.apply(mark, value));
                }
            }
        } finally {
            finish.run();
        }
    }
}
