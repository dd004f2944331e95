package dev.paddock.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.lock.LockException;
import dev.paddock.lock.LockStatus;
import dev.paddock.lock.LockUnavailableException;
import dev.paddock.lock.spi.Claim;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockSettings;
import dev.paddock.lock.spi.LockStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;

/**
 * The locks under one base path. {@link NodeClaim} is a claim's protocol and {@link Directory} a name's queue. This
 * class keeps the sessions. All state is confined to the {@link Strand}.
 *
 * <p><b>The lease</b> is three quarters of the negotiated session timeout. Only a quorum write proves a session alive,
 * since a follower answers reads and pings by itself. Yet a write through a follower does not extend the session: the
 * leader learns of a follower's clients only every half tick, which is up to a quarter of the shortest session that a
 * server grants by default. A heartbeat every eighth of the timeout keeps the leader's news no older than that.
 *
 * <p><b>Sessions.</b> A session ends in one transaction that lists its ephemeral nodes. Beyond twice {@code
 * jute.maxbuffer}, followers cannot receive that and no server can read it back from its log. So each session holds a
 * bounded amount, and further names go to a further session.
 */
final class ZooKeeperStore implements LockStore {
    /** A session takes new names up to here, */
    private static final int FULL_BYTES = 1_250_000;

    /** and more claims on the names it has up to here. */
    private static final int MAX_BYTES = 1_500_000;

    private static final int MAX_SESSIONS = 24;
    private static final Duration MIN_CONNECT_TIME = Duration.ofSeconds(5);
    private static final long TICK_MILLIS = 50;
    private static final long CLOSE_WAIT_MILLIS = 200;

    final Strand strand = new Strand();
    final Connector connector;
    final String base;

    /** How many directories have a poll scheduled. */
    int polling;

    private final Duration timeout;
    private final int chrootBytes;
    private final String process = LockSettings.process();
    private final UUID firstId = UUID.randomUUID();
    private final AtomicLong claimsMade = new AtomicLong();
    private final List<Session> sessions = new ArrayList<>();
    private final Map<String, Directory> directories = new HashMap<>();
    private final Set<Inspection> queries = new HashSet<>();
    private volatile LockSettings settings = LockSettings.DEFAULT;
    private Duration sessionTimeout = Duration.ZERO;
    private byte[] ownerData = Layout.NO_DATA;
    private boolean closing;
    private boolean stopped;

    private ZooKeeperStore(Connector connector, String base, Duration timeout) {
        this.connector = connector;
        this.base = base;
        this.timeout = timeout;
        String address = connector.connectString();
        chrootBytes = address.contains("/") ? 3 * (address.length() - address.indexOf('/')) : 0;
        sessions.add(new Session(connector, strand));
    }

    /** Waits for a session, and creates the base path if it is missing. */
    static ZooKeeperStore open(Connector connector, String base, Duration timeout) {
        ZooKeeperStore store = new ZooKeeperStore(connector, base, timeout);
        CompletableFuture<Void> ready = new CompletableFuture<>();
        store.strand.submit(() -> {
            store.tick();
            store.prepare(ready);
        });
        long millis = Math.max(timeout.toMillis(), MIN_CONNECT_TIME.toMillis());
        String server = "ZooKeeper at " + connector.connectString();
        RuntimeException failure;
        try {
            ready.get(millis, TimeUnit.MILLISECONDS);
            return store;
        } catch (ExecutionException e) {
            failure = (RuntimeException) e.getCause();
        } catch (TimeoutException e) {
            failure = new LockUnavailableException(
                    server + " did not answer within " + millis + " ms: check the address, and that a quorum is up", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            failure = new LockUnavailableException("Interrupted while connecting to " + server, e);
        }
        ready.cancel(false);
        store.close();
        throw failure;
    }

    @Override
    public LockSettings settings() {
        return settings;
    }

    @Override
    public Claim claim(ClaimRequest request, ClaimListener listener) {
        UUID id = new UUID(
                firstId.getMostSignificantBits(), firstId.getLeastSignificantBits() + claimsMade.getAndIncrement());
        NodeClaim claim = new NodeClaim(this, request, listener, QueueNode.id(id));
        String path = Layout.directory(base, request.name());
        strand.submit(() -> claim.start(path));
        return claim;
    }

    @Override
    public CompletionStage<LockStatus> inspect(String name) {
        return query(name, Inspection::status);
    }

    @Override
    public CompletionStage<Boolean> revoke(String name) {
        return query(name, Revocation::start);
    }

    @Override
    public void close() {
        strand.submit(() -> {
            closing = true;
            List.copyOf(queries).forEach(query -> query.fail(closed()));
            List.copyOf(directories.values()).forEach(Directory::sweepIfUnused);
            stopIfDone();
        });
        try {
            strand.awaitStop(Math.min(CLOSE_WAIT_MILLIS, timeout.toMillis() / 10));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public String toString() {
        return "ZooKeeper at " + connector.connectString() + " under " + base;
    }

    boolean isClosing() {
        return closing;
    }

    byte[] ownerData() {
        return ownerData;
    }

    /** Notes what a session that has just answered was granted. The lease follows the shortest timeout ever seen. */
    void confirmedBy(Session session) {
        Duration negotiated = session.timeout();
        if (!negotiated.isZero() && (sessionTimeout.isZero() || negotiated.compareTo(sessionTimeout) < 0)) {
            settings = new LockSettings(negotiated.minus(negotiated.dividedBy(4)), timeout);
            sessionTimeout = negotiated;
            ownerData = Layout.ownerData(settings.lease(), process);
        }
    }

    /** What one node in this directory adds to the transaction that closes its session. */
    int nodeBytes(String directory) {
        return Integer.BYTES + chrootBytes + directory.getBytes(UTF_8).length + 1 + QueueNode.MAX_NAME_BYTES;
    }

    /** The directory that a new claim is to join, on a session with room for it. */
    Directory directoryForClaim(String path) {
        if (closing) {
            throw closed();
        }
        Directory directory = directories.get(path);
        if (directory == null) {
            directory = new Directory(this, sessionWithRoom(), path);
            directories.put(path, directory);
        } else if (directory.session.ephemeralBytes.get() >= MAX_BYTES) {
            throw full();
        }
        return directory;
    }

    void forget(Directory directory) {
        directories.remove(directory.path, directory);
        stopIfDone();
    }

    /** Creates the base path and its ancestors where they are missing. */
    void createBase(Session session, Consumer<Code> reply) {
        List<Code> failures = new ArrayList<>();
        for (int end = 2; end <= base.length(); end++) {
            if (end == base.length() || base.charAt(end) == '/') {
                String path = base.substring(0, end);
                session.create(path, Layout.NO_DATA, connector.acl(path), CreateMode.PERSISTENT, (code, made, stat) -> {
                    if (code != Code.OK && code != Code.NODEEXISTS) {
                        failures.add(code);
                    }
                });
            }
        }
        // A create is refused for its ACL before it is refused for existing, so only a read can tell.
        session.read(
                base,
                null,
                (code, data, stat) -> reply.accept(
                        code == Code.NONODE ? failures.stream().findFirst().orElse(Code.SYSTEMERROR) : code));
    }

    private void prepare(CompletableFuture<Void> ready) {
        Session session = sessions.get(0);
        try {
            createBase(session, code -> {
                if (code != Code.OK && !Failures.isTransient(code)) {
                    ready.completeExceptionally(Failures.refusal(code, base));
                } else if (code == Code.OK && !session.timeout().isZero()) {
                    confirmedBy(session);
                    ready.complete(null);
                } else if (!ready.isDone()) {
                    strand.later(TICK_MILLIS, () -> prepare(ready));
                }
            });
        } catch (LockException e) {
            ready.completeExceptionally(e);
        }
    }

    private <T> CompletionStage<T> query(String name, BiConsumer<Inspection, CompletableFuture<T>> job) {
        String path = Layout.directory(base, name);
        CompletableFuture<T> result = new CompletableFuture<>();
        strand.submit(() -> {
            if (closing) {
                result.completeExceptionally(closed());
                return;
            }
            Directory inUse = directories.get(path);
            Inspection query =
                    new Inspection(inUse != null ? inUse : new Directory(this, sessions.get(0), path), result);
            queries.add(query);
            result.whenComplete((value, failure) -> strand.submit(() -> queries.remove(query)));
            job.accept(query, result);
        });
        return result;
    }

    private Session sessionWithRoom() {
        for (Session session : sessions) {
            if (session.ephemeralBytes.get() < FULL_BYTES) {
                return session;
            }
        }
        if (!connector.ownsSessions() || sessions.size() == MAX_SESSIONS) {
            throw full();
        }
        Session session = new Session(connector, strand);
        sessions.add(session);
        return session;
    }

    private void tick() {
        // A heartbeat that is due waits for the next tick.
        long heartbeatNanos = sessionTimeout.toNanos() / 8 - TimeUnit.MILLISECONDS.toNanos(TICK_MILLIS);
        for (Session session : sessions) {
            if (stopped) {
                return;
            } else if (session.isAlive()) {
                session.heartbeat(heartbeatNanos);
                session.abandonIfStranded();
            } else {
                Exception expired = KeeperException.create(Code.SESSIONEXPIRED);
                directories.values().stream()
                        .filter(directory -> directory.session == session)
                        .forEach(directory -> directory.failAll(expired));
                session.replace();
            }
        }
        stopIfDone();
        strand.later(TICK_MILLIS, this::tick);
    }

    /**
     * Closing the store's own sessions removes their nodes. The application's session lives on, so there the store
     * keeps running until its last node is deleted.
     */
    private void stopIfDone() {
        if (closing && !stopped && (connector.ownsSessions() || directories.isEmpty() || connector.isClosed())) {
            stopped = true;
            List<Session> owned = connector.ownsSessions() ? List.copyOf(sessions) : List.of();
            // Behind the deletes that the running task may still send.
            strand.run(() -> strand.stop(() -> owned.forEach(Session::close)));
        }
    }

    private LockException full() {
        String fix = connector.ownsSessions()
                ? "hold fewer locks, or use shorter names"
                : "hold fewer locks, or open a zookeeper:// URI, which spreads them over several sessions";
        return new LockException(
                "The paths of this service's locks fill the " + FULL_BYTES + " bytes that a ZooKeeper session can "
                        + "safely close with: " + fix,
                null);
    }

    private static LockException closed() {
        return new LockException("The lock service is closed: open a new one", null);
    }
}
