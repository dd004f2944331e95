package dev.paddock.itest.chaos;

import java.util.Locale;

/** What the schedule can do. */
enum Fault {
    KILL_CLIENT(Target.CLIENT),
    /** The client halts between a write's commit and its last step. */
    CRASH_AFTER_COMMIT(Target.CLIENT),
    FREEZE_CLIENT(Target.CLIENT),
    STALL_LINKS(Target.CLIENT),
    /** Requests take effect, and the client does not hear of it. */
    STALL_REPLIES(Target.CLIENT),
    STALL_SUBSCRIPTIONS(Target.CLIENT),
    /** Replies are stalled, and then lost with their connections. */
    RESET_LINKS(Target.CLIENT),

    FLUSH_SCRIPTS(Target.CONTENT),
    EVICT(Target.CONTENT),

    FREEZE_REDIS(Target.REDIS),
    RESTART_REDIS(Target.REDIS),
    RESTART_REDIS_FROM_OLD_SNAPSHOT(Target.REDIS),
    RESTART_REDIS_EMPTY(Target.REDIS),
    /** The primary is killed, and a replica that lacks its last writes takes over its address. */
    FAIL_OVER_REDIS(Target.REDIS),
    FLUSH_REDIS(Target.REDIS),

    KILL_ZOOKEEPER_LEADER(Target.ZOOKEEPER),
    FREEZE_ZOOKEEPER_LEADER(Target.ZOOKEEPER),
    /** A follower loses the leader and goes on answering its clients. */
    CUT_OFF_ZOOKEEPER_FOLLOWER(Target.ZOOKEEPER);

    enum Target {
        CLIENT,
        /** What Redis holds. It keeps answering. */
        CONTENT,
        REDIS,
        ZOOKEEPER
    }

    final Target target;

    Fault(Target target) {
        this.target = target;
    }

    boolean endsClient() {
        return this == KILL_CLIENT || this == CRASH_AFTER_COMMIT;
    }

    boolean emptiesRedis() {
        return this == FLUSH_REDIS || this == RESTART_REDIS_EMPTY;
    }

    boolean losesWrites() {
        return emptiesRedis() || this == RESTART_REDIS_FROM_OLD_SNAPSHOT || this == FAIL_OVER_REDIS;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
