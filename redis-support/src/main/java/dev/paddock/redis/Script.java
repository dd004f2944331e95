package dev.paddock.redis;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** A Lua script, for {@link Redis#eval}. */
public final class Script {
    final byte[] source;
    final byte[] sha;

    private Script(String text) {
        source = Keys.bytes(text);
        sha = Keys.bytes(Base16.digest(source));
    }

    /** Joins resources of the owner's package in order, so that shared fragments can precede a script. */
    public static Script load(Class<?> owner, String... resources) {
        StringBuilder text = new StringBuilder();
        for (String resource : resources) {
            try (InputStream in = owner.getResourceAsStream(resource)) {
                byte[] content = Objects.requireNonNull(in, () -> resource + " is missing beside " + owner)
                        .readAllBytes();
                text.append(new String(content, StandardCharsets.UTF_8)).append('\n');
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return new Script(text.toString());
    }
}
