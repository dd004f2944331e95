package dev.paddock.demo;

import java.util.Optional;

/** One application server of the blog, with connections of its own. */
interface Node extends AutoCloseable {
    Optional<Post> read(long id);

    /** Commits a new title, and returns the post as saved. */
    Post edit(long id, String title);

    @Override
    void close();
}
