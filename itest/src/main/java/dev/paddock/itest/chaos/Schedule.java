package dev.paddock.itest.chaos;

import static dev.paddock.itest.chaos.Settings.LEASE;
import static dev.paddock.itest.chaos.Settings.MILLI;
import static dev.paddock.itest.chaos.Settings.SECOND;

import dev.paddock.itest.chaos.Event.Kind;
import dev.paddock.itest.chaos.Fault.Target;
import dev.paddock.testbed.Direction;
import dev.paddock.testbed.FaultProxy;
import dev.paddock.testbed.RedisServer;
import dev.paddock.testbed.Server;
import dev.paddock.testbed.ZooKeeperServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Injects the faults. One thread troubles the clients and another the servers, so that faults of both overlap. Each
 * deals from a shuffled deck, so that every kind comes up before any comes again.
 */
final class Schedule {
    private static final Pattern ENTRY = Pattern.compile("(hot|cold|herd|warm)-\\d+");
    private static final String BOTH = Event.LOCKS + "+" + Event.CACHE;

    final AtomicInteger injected = new AtomicInteger();

    private final Plan plan;
    private final Journal journal;
    private final Stores stores;
    private final List<Seat> seats;
    private final Crew crew;
    private final Deck clients;
    private final Deck servers;
    private final Deck content;

    /** The last third keeps Redis's data, or a leak there would be wiped before it showed. */
    private final long keepDataFrom;

    private long serverFaultSince;

    Schedule(Plan plan, Journal journal, Stores stores, List<Seat> seats, Crew crew) {
        this.plan = plan;
        this.journal = journal;
        this.stores = stores;
        this.seats = seats;
        this.crew = crew;
        Random seeds = new Random(plan.seed());
        clients = new Deck(seeds, List.of(Target.CLIENT));
        content = new Deck(seeds, List.of(Target.CONTENT));
        servers = new Deck(
                seeds,
                plan.backend() == Backend.REDIS ? List.of(Target.REDIS) : List.of(Target.REDIS, Target.ZOOKEEPER));
        keepDataFrom = journal.now() + plan.length().toNanos() * 2 / 3;
    }

    void start() {
        if (!clients.kinds.isEmpty()) {
            // Only this one puts the crash gap to the test, so even a short run has it.
            clients.cards.add(Fault.CRASH_AFTER_COMMIT);
            crew.repeat("client-faults", this::troubleClient);
        }
        if (!servers.kinds.isEmpty()) {
            crew.repeat("server-faults", this::troubleServer);
        }
    }

    private void troubleClient() throws InterruptedException {
        Crew.sleep(clients.between(SECOND, 3 * SECOND));
        if (crew.isStopping()) {
            return;
        }
        Fault fault = clients.deal();
        // The first seat's worker lives for the whole run, so that its leaks add up.
        Seat seat = seats.get(clients.random.nextInt(fault.endsClient() ? 1 : 0, seats.size()));
        List<FaultProxy> links = seat.links.all();
        long length = clients.between(LEASE / 8, 2 * LEASE);
        long since = journal.now();
        switch (fault) {
            case KILL_CLIENT -> seat.jvm().kill();
            case CRASH_AFTER_COMMIT -> {
                seat.jvm().send(Worker.CRASH);
                seat.jvm().awaitExit(Seat.PATIENCE);
            }
            case FREEZE_CLIENT -> during(length, seat.jvm()::freeze, seat.jvm()::thaw);
            case STALL_LINKS -> links.forEach(FaultProxy::stall);
            case STALL_REPLIES, RESET_LINKS -> links.forEach(link -> link.stall(Direction.REPLIES));
            case STALL_SUBSCRIPTIONS -> seat.links.redis().only("SUBSCRIBE").stall();
            default -> throw new IllegalArgumentException(fault.name());
        }
        if (fault == Fault.RESET_LINKS) {
            Crew.sleep(length / 10);
            links.forEach(FaultProxy::reset);
        } else if (!fault.endsClient() && fault != Fault.FREEZE_CLIENT) {
            Crew.sleep(length);
        }
        links.forEach(FaultProxy::resume);
        record(fault, fault == Fault.STALL_SUBSCRIPTIONS ? redisServes() : BOTH, seat.node(), since);
        if (fault.endsClient()) {
            seat.replaceWorker(crew);
        }
    }

    private void troubleServer() throws InterruptedException {
        for (long rounds = servers.between(8, 14); rounds > 0 && !crew.isStopping(); rounds--) {
            Crew.sleep(600 * MILLI);
            troubleContent();
        }
        Fault fault = servers.deal();
        long length = servers.between(LEASE / 8, 2 * LEASE);
        if (crew.isStopping() || (fault.emptiesRedis() && journal.now() > keepDataFrom)) {
            return;
        }
        RedisServer redis = stores.redis();
        begin();
        switch (fault) {
            case FREEZE_REDIS -> freeze(redis, length);
            case RESTART_REDIS -> during(length / 2, redis::stop, redis::restart);
            case RESTART_REDIS_FROM_OLD_SNAPSHOT -> {
                during(length / 4, () -> redis.command("SAVE"), this::begin);
                redis.kill();
                redis.restart();
            }
            case RESTART_REDIS_EMPTY -> redis.restartEmpty();
            case FAIL_OVER_REDIS -> stores.failOver(length / 4, this::begin);
            case FLUSH_REDIS -> redis.command("FLUSHALL");
            case KILL_ZOOKEEPER_LEADER -> {
                ZooKeeperServer leader = stores.ensemble().leader();
                stores.ensemble().killLeader();
                record(fault, Event.LOCKS, 0, serverFaultSince);
                leader.restart();
                return;
            }
            case FREEZE_ZOOKEEPER_LEADER -> freeze(stores.ensemble().leader(), length);
            case CUT_OFF_ZOOKEEPER_FOLLOWER -> {
                List<ZooKeeperServer> followers = stores.ensemble().followers();
                stores.ensemble().cutOff(followers.get((int) (length % followers.size())));
                Crew.sleep(LEASE + length / 2);
                stores.ensemble().heal();
            }
            default -> throw new IllegalArgumentException(fault.name());
        }
        record(fault, fault.target == Target.REDIS ? redisServes() : Event.LOCKS, 0, serverFaultSince);
    }

    /** Evicts one key of the cache, be it an entry with its marks, a generation or the near caches' registry. */
    private void troubleContent() {
        RedisServer redis = stores.redis();
        Fault fault = content.deal();
        boolean bookkeeping = content.random.nextInt(4) == 0;
        int pick = content.random.nextInt(Integer.MAX_VALUE);
        long since = journal.now();
        if (fault == Fault.FLUSH_SCRIPTS) {
            redis.command("SCRIPT", "FLUSH");
            record(fault, "scripts", 0, since);
            return;
        }
        List<String> keys = redis.keys(Settings.CACHE_NAMESPACE + ":*").stream()
                .filter(key -> bookkeeping ? !ENTRY.matcher(key).find() : key.contains("hot-"))
                .sorted()
                .toList();
        if (!keys.isEmpty()) {
            String key = keys.get(pick % keys.size());
            since = journal.now();
            if (redis.number("DEL", key) == 1) {
                Matcher entry = ENTRY.matcher(key);
                record(fault, entry.find() ? entry.group() : Event.EVERY_KEY, 0, since);
            }
        }
    }

    private void begin() {
        serverFaultSince = journal.now();
    }

    private String redisServes() {
        return plan.backend() == Backend.REDIS ? BOTH : Event.CACHE;
    }

    private void record(Fault fault, String subject, int node, long since) {
        journal.add(Kind.FAULT, 0, subject, since, journal.now(), node, fault.name());
        injected.incrementAndGet();
    }

    private static void freeze(Server server, long length) throws InterruptedException {
        during(length, server::freeze, server::thaw);
    }

    private static void during(long length, Runnable begin, Runnable end) throws InterruptedException {
        begin.run();
        Crew.sleep(length);
        end.run();
    }

    private final class Deck {
        final Random random;
        final List<Fault> kinds;
        final List<Fault> cards = new ArrayList<>();

        Deck(Random seeds, List<Target> targets) {
            random = new Random(seeds.nextLong());
            kinds = plan.faults().stream()
                    .filter(fault -> targets.contains(fault.target))
                    .sorted()
                    .toList();
        }

        Fault deal() {
            if (cards.isEmpty()) {
                cards.addAll(kinds);
                Collections.shuffle(cards, random);
            }
            return cards.remove(0);
        }

        long between(long least, long most) {
            return random.nextLong(least, most);
        }
    }
}
