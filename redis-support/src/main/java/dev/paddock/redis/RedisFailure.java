package dev.paddock.redis;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.netty.channel.ConnectTimeoutException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Why a call failed. Unless the server refused it, the command may have run, or may still run. */
public final class RedisFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Error replies that describe a passing state of the server, not a fault of the request. */
    private static final Set<String> PASSING = Set.of(
            "ASK",
            "BUSY",
            "CLUSTERDOWN",
            "LOADING",
            "MASTERDOWN",
            "MISCONF",
            "MOVED",
            "NOREPLICAS",
            "OOM",
            "READONLY",
            "TRYAGAIN");

    /** What a caller can do about a failure. */
    public enum Kind {
        /** No answer in time. */
        TIMEOUT,
        /** No connection, or a server that cannot serve now. */
        UNAVAILABLE,
        /** Trying again will not help: a wrong password or certificate, a missing permission, a bad command. */
        REFUSED
    }

    private final Kind kind;

    public RedisFailure(Kind kind, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    /** The failure itself, if a stage has wrapped it, or else the failure that it amounts to. */
    public static RedisFailure of(Throwable thrown) {
        return of("Redis", thrown);
    }

    static RedisFailure closed() {
        return new RedisFailure(Kind.UNAVAILABLE, "The Redis connection is closed", null);
    }

    /** The failure for an error reply that a script caught and returned as text. */
    public static RedisFailure ofReply(String error) {
        return of(new RedisCommandExecutionException(error));
    }

    static RedisFailure of(String server, Throwable thrown) {
        Throwable cause =
                thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
        if (cause instanceof RedisFailure failure) {
            return failure;
        }
        Throwable root = cause;
        for (Throwable link = cause; link != null; link = link.getCause()) {
            root = link;
            if (link instanceof CertificateException) {
                String message = server + " has a certificate that is not trusted (" + link.getMessage()
                        + "): use a host name that it lists, and name a private CA with ca=<PEM file>";
                return new RedisFailure(Kind.REFUSED, message, cause);
            }
            if (link instanceof RedisCommandExecutionException) {
                String reply = String.valueOf(link.getMessage());
                boolean passing = PASSING.contains(code(link)) || reply.contains("max number of clients");
                return new RedisFailure(
                        passing ? Kind.UNAVAILABLE : Kind.REFUSED, server + " answered: " + reply, cause);
            }
        }
        boolean timedOut = root instanceof RedisCommandTimeoutException || root instanceof ConnectTimeoutException;
        return new RedisFailure(timedOut ? Kind.TIMEOUT : Kind.UNAVAILABLE, server + " is unreachable: " + root, cause);
    }

    /** The first word of an error reply, or empty for any other failure. */
    static String code(@Nullable Throwable error) {
        if (!(error instanceof RedisCommandExecutionException)) {
            return "";
        }
        String reply = Objects.toString(error.getMessage(), "");
        // Redis 6 wraps what a command inside a script answered.
        int wrapped = reply.startsWith("ERR Error running script") ? reply.lastIndexOf(": -") : -1;
        return reply.substring(wrapped < 0 ? 0 : wrapped + 3).split(" ", 2)[0];
    }

    /** Whether the command did not run because its slot is being moved, and only some of its keys have gone over. */
    public boolean isSplit() {
        return code(getCause()).equals("TRYAGAIN");
    }

    public Kind kind() {
        return kind;
    }
}
