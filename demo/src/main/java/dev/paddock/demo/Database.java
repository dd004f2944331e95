package dev.paddock.demo;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.h2.jdbcx.JdbcConnectionPool;
import org.jspecify.annotations.Nullable;

/** An H2 database of posts that counts its queries, and is slowed to the pace of one across a network. */
final class Database implements AutoCloseable {
    static final int POSTS = 10_000;
    static final int CONNECTIONS = 16;
    static final int QUERY_MILLIS = 20;

    private final JdbcConnectionPool pool = JdbcConnectionPool.create("jdbc:h2:mem:" + UUID.randomUUID(), "", "");
    private final Semaphore connections = new Semaphore(CONNECTIONS, true);
    private final AtomicInteger queries = new AtomicInteger();
    private final AtomicInteger demand = new AtomicInteger();
    private final AtomicInteger peakDemand = new AtomicInteger();

    Database() throws SQLException {
        pool.setMaxConnections(2 * CONNECTIONS);
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE post (id BIGINT PRIMARY KEY, version INT, title VARCHAR)"
                    + " AS SELECT x, 1, 'Post ' || x FROM SYSTEM_RANGE(1, " + POSTS + ")");
        }
    }

    @Nullable
    Post find(long id) {
        return findAll(List.of(id)).get(id);
    }

    Map<Long, Post> findAll(Collection<? extends Long> ids) {
        return query("SELECT * FROM post WHERE id = ANY(?)", (Object) ids.toArray(Long[]::new)).stream()
                .collect(Collectors.toMap(Post::id, Function.identity()));
    }

    Stream<Long> allIds() {
        return query("SELECT * FROM post").stream().map(Post::id);
    }

    Post update(long id, String title) {
        return execute(
                        "SELECT * FROM FINAL TABLE (UPDATE post SET version = version + 1, title = ? WHERE id = ?)",
                        title,
                        id)
                .get(0);
    }

    /** Counts the queries since the last reset. Updates are not among them. */
    int queries() {
        return queries.get();
    }

    /** The most queries that ran or waited for a connection at one time, since the last reset. */
    int peakDemand() {
        return peakDemand.get();
    }

    void resetCounts() {
        queries.set(0);
        peakDemand.set(0);
    }

    private List<Post> query(String sql, Object... parameters) {
        queries.incrementAndGet();
        peakDemand.accumulateAndGet(demand.incrementAndGet(), Math::max);
        connections.acquireUninterruptibly();
        try {
            List<Post> posts = execute(sql, parameters);
            Thread.sleep(QUERY_MILLIS);
            return posts;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted during " + sql, e);
        } finally {
            connections.release();
            demand.decrementAndGet();
        }
    }

    private List<Post> execute(String sql, Object... parameters) {
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(i + 1, parameters[i]);
            }
            List<Post> posts = new ArrayList<>();
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    posts.add(new Post(rows.getLong("id"), rows.getInt("version"), rows.getString("title")));
                }
            }
            return posts;
        } catch (SQLException e) {
            throw new IllegalStateException("Failed: " + sql, e);
        }
    }

    @Override
    public void close() {
        pool.dispose();
    }
}
