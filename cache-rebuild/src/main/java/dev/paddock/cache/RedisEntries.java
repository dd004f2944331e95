package dev.paddock.cache;

import static dev.paddock.redis.Keys.bytes;

import dev.paddock.redis.GroupCommit;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/** One cache in Redis. Each hash tag has a lane for reads and one for scripts, and each lane commits in groups. */
final class RedisEntries implements EntryStore {
    private static final int READS_PER_CALL = 512;
    private static final int OPS_PER_CALL = 256;

    /** A value of this size counts as one more request, which keeps a call to a few megabytes. */
    private static final int BYTES_PER_WEIGHT = 16 << 10;

    private static final int KEYS_PER_ANNOUNCEMENT = 1000;
    private static final int UPLOAD_BYTES = 1 << 20;

    private final RedisStore store;
    private final List<Lanes> lanes;
    private final Lanes home;
    private final String channel;
    private volatile int readWeight = 1;

    RedisEntries(RedisStore store, String escapedName) {
        this.store = store;
        this.lanes = store.shards.stream()
                .map(shard -> new Lanes(shard, shard.prefix + escapedName + ":"))
                .toList();
        this.home = lanes.get(0);
        this.channel = home.prefix + "changes";
    }

    @Override
    public CompletableFuture<List<Entry>> read(List<String> keys) {
        return Futures.gather(submit(keys, this::tagOf, tag -> tag.reads), failure -> Entry.UNAVAILABLE);
    }

    @Override
    public CompletableFuture<List<Answer>> apply(List<Op> ops) {
        return Futures.gather(submit(ops, op -> tagOf(op.key()), tag -> tag.scripts), Answer::failed);
    }

    private int tagOf(String key) {
        return lanes.size() == 1 ? 0 : store.redis.tagIndex(bytes(key));
    }

    /** Gives each lane its requests together, and returns the results in the order of the requests. */
    private <Q, R> List<CompletableFuture<R>> submit(
            List<Q> requests, ToIntFunction<Q> tagOf, Function<Lanes, GroupCommit<Q, R>> lane) {
        if (lanes.size() == 1) {
            return lane.apply(home).submitAll(requests);
        }
        Map<Integer, List<Integer>> positions = new HashMap<>();
        for (int i = 0; i < requests.size(); i++) {
            positions
                    .computeIfAbsent(tagOf.applyAsInt(requests.get(i)), tag -> new ArrayList<>())
                    .add(i);
        }
        List<CompletableFuture<R>> results =
                new ArrayList<>(Collections.nCopies(requests.size(), new CompletableFuture<>()));
        positions.forEach((tag, indexes) -> {
            List<CompletableFuture<R>> part = lane.apply(lanes.get(tag))
                    .submitAll(indexes.stream().map(requests::get).toList());
            for (int i = 0; i < indexes.size(); i++) {
                results.set(indexes.get(i), part.get(i));
            }
        });
        return results;
    }

    @Override
    public Changed change(List<Op> ops, boolean awaitAcknowledgements) {
        List<List<String>> messages = Lists.chunks(ops.stream().map(Op::key).toList(), KEYS_PER_ANNOUNCEMENT);
        return thenAnnounce(ops, this::apply, messages, awaitAcknowledgements);
    }

    @Override
    public Changed clear() {
        Op clear = Op.clear();
        return thenAnnounce(
                List.of(clear),
                ops -> Futures.gather(
                        lanes.stream().map(tag -> tag.scripts.submit(clear)).toList(), Answer::failed),
                List.of(List.of()),
                true);
    }

    /** An announcement must follow its change. In one lane they are submitted together, with no round trip between. */
    private Changed thenAnnounce(
            List<Op> ops,
            Function<List<Op>, CompletableFuture<List<Answer>>> acrossLanes,
            List<List<String>> messages,
            boolean acknowledged) {
        List<Acknowledgements.Ballot> ballots = new ArrayList<>();
        List<Op> announcements = new ArrayList<>();
        for (List<String> keys : messages) {
            long id = acknowledged ? store.node.newId() : NearLink.UNACKNOWLEDGED;
            if (acknowledged) {
                ballots.add(store.acknowledgements.open(id));
            }
            announcements.add(NearLink.announcement(channel, store.node.id, id, keys));
        }
        CompletableFuture<List<Answer>> applied;
        CompletableFuture<List<Answer>> announced;
        if (lanes.size() == 1) {
            List<Op> both = new ArrayList<>(ops);
            both.addAll(announcements);
            CompletableFuture<List<Answer>> answers = apply(both);
            applied = answers.thenApply(all -> confirmed(all.subList(0, ops.size())));
            announced = applied.thenCombine(answers, (ignored, all) -> all.subList(ops.size(), all.size()));
        } else {
            applied = acrossLanes.apply(ops).thenApply(RedisEntries::confirmed);
            announced = applied.thenCompose(
                    ignored -> Futures.gather(home.scripts.submitAll(announcements), Answer::failed));
        }
        CompletableFuture<Void> heard = announced
                .thenApply(RedisEntries::confirmed)
                .thenCompose(answers -> {
                    List<CompletableFuture<?>> waits = new ArrayList<>();
                    for (int i = 0; i < ballots.size(); i++) {
                        waits.add(ballots.get(i).await(answers.get(i).data()));
                    }
                    return Futures.all(waits);
                });
        heard.whenComplete((ignored, failure) -> ballots.forEach(Acknowledgements.Ballot::close));
        return new Changed(applied, heard);
    }

    private static List<Answer> confirmed(List<Answer> answers) {
        answers.forEach(Answer::orThrow);
        return answers;
    }

    @Override
    public Supplier<CompletableFuture<?>> lease(NearCache<?> near, boolean eventual) {
        return new NearLink(store, channel, home.scripts::submit, near, eventual).start();
    }

    @Override
    public FilterBuild beginFilter(FilterSize whole) {
        long build = store.node.newId();
        FilterSize size = whole.shard(lanes.size());
        byte[] shape = ByteBuffer.allocate(9)
                .putDouble((double) size.bits())
                .put((byte) size.hashes())
                .array();
        List<FilterBits> parts = new ArrayList<>();
        for (Lanes tag : lanes) {
            tag.step(Op.of(Op.Kind.BEGIN_FILTER, "", build, 0, 0, shape));
            parts.add(new FilterBits(size));
        }
        return new FilterBuild() {
            @Override
            public void add(String key) {
                int tag = tagOf(key);
                parts.get(tag).add(bytes(lanes.get(tag).entryPrefix + key));
            }

            @Override
            public boolean finish() {
                boolean finished = true;
                for (int tag = 0; tag < lanes.size(); tag++) {
                    finished &= lanes.get(tag).upload(build, parts.get(tag).bytes);
                }
                return finished;
            }
        };
    }

    private final class Lanes {
        final String prefix;
        final String entryPrefix;
        final GroupCommit<String, Entry> reads;
        final GroupCommit<Op, Answer> scripts;

        Lanes(RedisShard shard, String prefix) {
            this.prefix = prefix;
            this.entryPrefix = prefix + "e:";
            List<byte[]> shared = RedisShard.sharedKeys(prefix);
            reads = new GroupCommit<>(
                    READS_PER_CALL,
                    key -> readWeight,
                    key -> null,
                    keys -> shard.read(shared, entryKeys(keys)).thenApply(this::weigh));
            scripts = new GroupCommit<>(
                    OPS_PER_CALL,
                    op -> op.kind() == Op.Kind.WATCH ? readWeight : 1 + op.body().length / BYTES_PER_WEIGHT,
                    op -> op.kind() == Op.Kind.ANNOUNCE ? null : op.key(),
                    ops -> shard.run(shared, ops, this::redisKey));
        }

        private List<byte[]> entryKeys(List<String> keys) {
            List<byte[]> entryKeys = new ArrayList<>(keys.size());
            keys.forEach(key -> entryKeys.add(bytes(entryPrefix + key)));
            return entryKeys;
        }

        /** The size of the last values read is the guess for the next. */
        private List<Entry> weigh(List<Entry> entries) {
            long total = 0;
            for (Entry entry : entries) {
                total += entry.bytes.length;
            }
            readWeight = 1 + (int) (total / entries.size() / BYTES_PER_WEIGHT);
            return entries;
        }

        private String redisKey(Op op) {
            return switch (op.kind()) {
                case ANNOUNCE, BEAT -> store.registry;
                case CLEAR, BEGIN_FILTER, UPLOAD_FILTER, SWAP_FILTER -> prefix + "filter-upload";
                default -> entryPrefix + op.key();
            };
        }

        boolean upload(long build, byte[] bits) {
            for (int at = 0; at < bits.length; at += UPLOAD_BYTES) {
                byte[] part = Arrays.copyOfRange(bits, at, Math.min(bits.length, at + UPLOAD_BYTES));
                if (!step(Op.of(Op.Kind.UPLOAD_FILTER, "", build, at, 0, part))) {
                    return false;
                }
            }
            return step(Op.of(Op.Kind.SWAP_FILTER, "", build, bits.length, 0, Op.EMPTY));
        }

        boolean step(Op op) {
            return scripts.submit(op)
                            .exceptionally(Answer::failed)
                            .join()
                            .orThrow()
                            .kind()
                    == Answer.Kind.DONE;
        }
    }
}
