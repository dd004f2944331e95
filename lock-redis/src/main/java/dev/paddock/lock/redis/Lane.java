package dev.paddock.lock.redis;

import dev.paddock.lock.redis.Request.Kind;
import dev.paddock.redis.GroupCommit;
import dev.paddock.redis.Keys;
import dev.paddock.redis.Redis;
import dev.paddock.redis.RedisFailure;
import dev.paddock.redis.Reply;
import dev.paddock.redis.Script;
import dev.paddock.redis.Server;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One client's requests for the names of one hash tag, in batches. A result is a {@code Long}, a {@link Reply} for a
 * list, or a {@link RedisFailure} if that request alone failed.
 *
 * <p>Callers' requests for one name keep their order. Renewals and polls go separately, so that a caller never waits
 * behind a burst of them.
 *
 * <p>A batch that has failed may still arrive, through an abandoned socket. So its failure ends an <em>epoch</em>,
 * and later batches start with a fence until one is confirmed. The fence voids all batches of earlier epochs. After it
 * come the releases and downgrades that are owed.
 */
final class Lane {
    private static final Script SCRIPT = Script.load(Lane.class, "ledger.lua", "line.lua", "batch.lua");
    private static final int MAX_BATCH = 256;
    private static final String HOLD_BACK = "HOLDBACK ";

    private record Debt(Request request, CompletableFuture<Void> paid) {}

    private final Redis redis;
    private final Succession succession;
    private final boolean acceptEviction;
    private final byte[] ledger;
    private final byte[] lease;
    private final byte[] client;
    private final GroupCommit<Request, Object> ordered = inBatches(this::sendOrdered);
    private final GroupCommit<Request, Object> renewals = inBatches(this::sendRenewals);
    private final GroupCommit<Request, Object> polls = inBatches(this::sendPolls);
    private final Queue<Debt> debts = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean repaying = new AtomicBoolean();

    private final AtomicLong epoch = new AtomicLong();
    private final AtomicLong fencedEpoch = new AtomicLong();

    Lane(Redis redis, String ledger, String client, StoreOptions options, Succession succession) {
        this.redis = redis;
        this.succession = succession;
        this.acceptEviction = options.acceptEviction();
        this.ledger = Keys.bytes(ledger);
        this.lease = Keys.bytes(options.settings().lease().toMillis());
        this.client = Keys.bytes(client);
    }

    private static GroupCommit<Request, Object> inBatches(
            Function<List<Request>, CompletableFuture<List<Object>>> sender) {
        return new GroupCommit<>(MAX_BATCH, request -> 1, request -> ByteBuffer.wrap(request.key), sender);
    }

    /** The lock key of a name. The name comes last and after the tag, so it needs no escaping. */
    byte[] key(byte[] name) {
        byte[] key = Arrays.copyOf(ledger, ledger.length + 1 + name.length);
        key[ledger.length] = ':';
        System.arraycopy(name, 0, key, ledger.length + 1, name.length);
        return key;
    }

    CompletableFuture<Object> submit(Request request) {
        return switch (request.kind) {
            case RENEW -> renewals.submit(request);
            case POLL -> polls.submit(request);
            default -> ordered.submit(request);
        };
    }

    /** The result of a request, with its own failure thrown. */
    static Object require(Object result) {
        if (result instanceof RedisFailure failure) {
            throw failure;
        }
        return result;
    }

    /** Makes a batch for what is owed, if there is none. One at a time, so that an outage costs little. */
    void repay() {
        if (!debts.isEmpty() && repaying.compareAndSet(false, true)) {
            submit(fence()).whenComplete((result, failure) -> {
                repaying.set(false);
                if (result instanceof Long) {
                    repay();
                }
            });
        }
    }

    private Request fence() {
        return new Request(Kind.FENCE, ledger);
    }

    private CompletableFuture<List<Object>> sendOrdered(List<Request> batch) {
        long current = epoch.get();
        if (fencedEpoch.get() >= current && debts.isEmpty()) {
            return sendOrEnd(batch, current);
        }
        List<Debt> due = new ArrayList<>();
        List<Request> all = new ArrayList<>(List.of(fence()));
        for (Debt debt; due.size() < MAX_BATCH && (debt = debts.poll()) != null; ) {
            due.add(debt);
            all.add(debt.request);
        }
        all.addAll(batch);
        long afterDebts = epoch.get(); // A debt may stem from a failure since the first reading.
        return sendOrEnd(all, afterDebts)
                .whenComplete((results, failure) -> {
                    if (failure == null && results.get(0) instanceof Long) {
                        fencedEpoch.accumulateAndGet(afterDebts, Math::max);
                    }
                    for (int i = 0; i < due.size(); i++) {
                        settle(due.get(i).request, due.get(i).paid, failure != null ? null : results.get(i + 1));
                    }
                })
                .thenApply(results -> results.subList(1 + due.size(), results.size()));
    }

    /** Completes {@code paid} from a result, which is null if the batch failed, or owes the request if that may help. */
    void settle(Request request, CompletableFuture<Void> paid, @Nullable Object result) {
        if (result instanceof Long) {
            paid.complete(null);
        } else if (result instanceof RedisFailure failure && failure.kind() == RedisFailure.Kind.REFUSED) {
            paid.completeExceptionally(failure);
        } else {
            debts.add(new Debt(request, paid));
        }
    }

    /** Ends the batch's epoch if the batch fails and may still arrive. */
    private CompletableFuture<List<Object>> sendOrEnd(List<Request> batch, long ofEpoch) {
        return send(batch, ofEpoch).whenComplete((results, failure) -> {
            if (failure != null && batch.get(0).sent) {
                epoch.accumulateAndGet(ofEpoch + 1, Math::max);
            }
        });
    }

    private CompletableFuture<List<Object>> sendPolls(List<Request> batch) {
        return send(batch, epoch.get());
    }

    private CompletableFuture<List<Object>> send(List<Request> batch, long ofEpoch) {
        return redis.eval(SCRIPT, keys(ledger, batch), server -> arguments(batch, ofEpoch, server))
                .thenApply(reply -> results(batch, reply));
    }

    /** While a slot is half moved, only calls with a single key work on it. Held locks must outlast that. */
    private CompletableFuture<List<Object>> sendRenewals(List<Request> batch) {
        return renew(ledger, batch).exceptionallyCompose(failure -> {
            if (!RedisFailure.of(failure).isSplit()) {
                return CompletableFuture.failedFuture(failure);
            }
            List<CompletableFuture<Object>> singles = batch.stream()
                    .map(request -> renew(request.key, List.of(request))
                            .handle((results, error) -> error == null ? results.get(0) : RedisFailure.of(error)))
                    .toList();
            return CompletableFuture.allOf(singles.toArray(CompletableFuture<?>[]::new))
                    .thenApply(
                            all -> singles.stream().map(CompletableFuture::join).toList());
        });
    }

    private CompletableFuture<List<Object>> renew(byte[] firstKey, List<Request> batch) {
        return redis.evalUnlessSplit(SCRIPT, keys(firstKey, batch), server -> arguments(batch, epoch.get(), server))
                .thenApply(reply -> results(batch, reply));
    }

    private static List<byte[]> keys(byte[] first, List<Request> batch) {
        List<byte[]> keys = new ArrayList<>(batch.size() + 1);
        keys.add(first);
        batch.forEach(request -> keys.add(request.key));
        return keys;
    }

    private List<byte[]> arguments(List<Request> batch, long ofEpoch, Server server) {
        byte[] letters = new byte[batch.size()];
        List<byte[]> args = new ArrayList<>(batch.size() + 7);
        args.add(letters);
        args.add(lease);
        args.add(client);
        args.add(Keys.bytes(ofEpoch));
        succession.describe(server, args);
        for (int i = 0; i < letters.length; i++) {
            Request request = batch.get(i);
            request.sent = true;
            letters[i] = request.kind.letter;
            args.add(request.owner);
        }
        return args;
    }

    private List<Object> results(List<Request> batch, Reply reply) {
        boolean unsafe = !acceptEviction && mayEvict(reply.server());
        List<Object> results = new ArrayList<>(batch.size());
        for (int i = 0; i < batch.size(); i++) {
            Kind kind = batch.get(i).kind;
            Object value = Objects.requireNonNull(reply.values().get(i));
            if (unsafe && (kind == Kind.ACQUIRE || kind == Kind.TRY || kind == Kind.OPEN)) {
                results.add(evictionRefusal(reply.server()));
            } else if (value instanceof byte[]) {
                results.add(failure(reply.text(i)));
            } else {
                results.add(value instanceof Long ? value : reply.nested(i));
            }
        }
        return results;
    }

    private static RedisFailure failure(String error) {
        if (!error.startsWith(HOLD_BACK)) {
            return RedisFailure.ofReply(error);
        }
        String message = "Redis has restarted or failed over and may have lost locks, so it grants none for another "
                + error.substring(HOLD_BACK.length()) + " ms";
        return new RedisFailure(RedisFailure.Kind.UNAVAILABLE, message, null);
    }

    private static boolean mayEvict(Server server) {
        String policy = server.info("maxmemory_policy");
        return !policy.isEmpty()
                && !policy.equals("noeviction")
                && !server.info("maxmemory").equals("0");
    }

    private static RedisFailure evictionRefusal(Server server) {
        String message =
                "Redis has maxmemory-policy " + server.info("maxmemory_policy") + ", so it may evict a held lock:"
                        + " set it to noeviction, use another server for locks, or, if locks only save work,"
                        + " add eviction=accept to the URI (acceptEviction() on the builder)";
        return new RedisFailure(RedisFailure.Kind.REFUSED, message, null);
    }
}
