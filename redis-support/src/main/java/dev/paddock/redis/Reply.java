package dev.paddock.redis;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An answer, and the server that gave it.
 *
 * @param values the elements of an array reply, or a single reply as the only element: each a {@code byte[]}, a
 *     {@code Long}, a nested {@code List} or null
 */
public record Reply(Server server, List<@Nullable Object> values) {
    public byte @Nullable [] bytes(int index) {
        return (byte[]) values.get(index);
    }

    public long number(int index) {
        return (Long) Objects.requireNonNull(values.get(index));
    }

    public String text(int index) {
        return new String(Objects.requireNonNull(bytes(index)), StandardCharsets.UTF_8);
    }

    /** A nested array. */
    @SuppressWarnings("unchecked")
    public Reply nested(int index) {
        return new Reply(server, (List<@Nullable Object>) Objects.requireNonNull(values.get(index)));
    }

    public int size() {
        return values.size();
    }
}
