package dev.paddock.bench;

import java.io.Serializable;

/** The cached value. With a body of {@link #USUAL_BODY} characters, it is about 250 bytes of JSON. */
public record Post(long id, long version, String title, String author, String body) implements Serializable {
    static final int USUAL_BODY = 160;

    /** The same data in a class that can be changed, which a near cache must not share between callers. */
    public static final class Mutable implements Serializable {
        private static final long serialVersionUID = 1;

        public long id;
        public long version;
        public String title = "";
        public String author = "";
        public String body = "";

        public Mutable() {}

        static Mutable copyOf(Post post) {
            Mutable copy = new Mutable();
            copy.id = post.id();
            copy.version = post.version();
            copy.title = post.title();
            copy.author = post.author();
            copy.body = post.body();
            return copy;
        }
    }
}
