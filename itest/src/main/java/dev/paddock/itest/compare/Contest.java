package dev.paddock.itest.compare;

import dev.paddock.itest.compare.Timeline.Turn;
import dev.paddock.testbed.ChildJvm;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Three {@link Contender} processes on one lock, and the record of their turns. The first is behind a proxy. */
final class Contest implements AutoCloseable {
    static final int CLIENTS = 3;

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    final Server server;
    final Duration lease;
    final FaultProxy holdersLink;
    private final List<ChildJvm> clients = new ArrayList<>();
    /** By client and token, with times in microseconds since the epoch. */
    private final Map<String, Turn> turns = new HashMap<>();

    private boolean holderKeeps;

    Contest(Server server, String name, Duration lease) {
        this.server = server;
        this.lease = lease;
        holdersLink = server.proxy();
        for (int client = 0; client < CLIENTS; client++) {
            String uri = (client == 0 ? server.uri(holdersLink) : server.uri()) + "?lease=" + lease.toMillis() + "ms";
            clients.add(ChildJvm.start(Contender.class, uri, name));
        }
    }

    ChildJvm holder() {
        return clients.get(0);
    }

    /** Lets everyone take turns for a while, and returns once the first client holds on to the lock. */
    void warmUp() throws InterruptedException {
        await("every client to get a turn", () -> IntStream.range(0, CLIENTS).allMatch(client -> hadTurn(client, 0)));
        Thread.sleep(lease.toMillis() / 4);
        holder().send("keep");
        await("the first client to keep the lock", () -> holderKeeps);
        Thread.sleep(lease.toMillis() / 8);
    }

    /** Waits until another client than the first has begun a turn since the given time. */
    void awaitSuccessor(long since) throws InterruptedException {
        await("another client to get the lock", () -> hadTurn(1, since) || hadTurn(2, since));
    }

    /** Waits until every living client has begun a turn since the given time. */
    void awaitEveryone(long since) throws InterruptedException {
        await(
                "every client to get the lock again",
                () -> IntStream.range(0, CLIENTS)
                        .allMatch(client -> !clients.get(client).isAlive() || hadTurn(client, since)));
    }

    Timeline timeline(long faultStart, long faultEnd) {
        collect();
        return new Timeline(
                turns.values().stream()
                        .map(turn -> new Turn(
                                turn.client(),
                                turn.token(),
                                (turn.from() - faultStart) / 1e6,
                                (turn.to() - faultStart) / 1e6,
                                turn.lost()))
                        .toList(),
                (faultEnd - faultStart) / 1e6);
    }

    private boolean hadTurn(int client, long since) {
        return turns.values().stream().anyMatch(turn -> turn.client() == client && turn.from() > since);
    }

    private void await(String what, BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        for (collect(); !condition.getAsBoolean(); collect()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException("Waited " + PATIENCE.toSeconds() + " s for " + what + " on "
                        + server.uri() + ". Errors: "
                        + clients.stream().map(ChildJvm::errors).toList());
            }
            Thread.sleep(20);
        }
    }

    private void collect() {
        for (int client = 0; client < CLIENTS; client++) {
            ChildJvm process = clients.get(client);
            for (var line = process.poll(Duration.ZERO); line.isPresent(); line = process.poll(Duration.ZERO)) {
                record(client, line.get().split(" ", -1));
            }
        }
    }

    private void record(int client, String[] words) {
        long token = Long.parseLong(words[1]);
        double time = Double.parseDouble(words[2]);
        String key = client + " " + token;
        if (words[0].equals("lost")) {
            turns.computeIfPresent(key, (same, turn) -> new Turn(client, token, turn.from(), turn.to(), true));
        } else {
            turns.compute(key, (same, turn) -> new Turn(client, token, turn == null ? time : turn.from(), time, false));
        }
        holderKeeps |= words[0].equals("kept");
    }

    @Override
    public void close() {
        clients.forEach(ChildJvm::close);
        holdersLink.close();
    }
}
