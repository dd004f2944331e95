package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Redis server: a container where Docker answers, else the {@code redis-server} on the PATH. It saves a snapshot on
 * {@code SAVE} and when it is stopped in good order, never by itself. Each command of the admin methods uses a
 * connection of its own.
 */
public final class RedisServer extends Server {
    private static @Nullable RedisServer sharedServer;

    private final @Nullable String password;

    RedisServer(Host host, int port, @Nullable String password) {
        super(host, port);
        this.password = password;
    }

    /** Returns this JVM's common server. Use a namespace of your own on it, and leave its settings alone. */
    public static synchronized RedisServer shared() {
        if (sharedServer == null) {
            sharedServer = start();
            sharedServer.share();
        }
        return sharedServer;
    }

    /**
     * Starts a server of your own.
     *
     * @param args for redis-server, such as {@code "--maxmemory", "10mb"}. The admin methods log in with the value of
     *     {@code --requirepass}.
     */
    public static RedisServer start(String... args) {
        if (!Servers.inContainers()) {
            return startLocal(args);
        }
        int port = Ports.free();
        String[] command = commandLine("redis-server", List.of(), args).toArray(String[]::new);
        String image = Servers.setting("PADDOCK_REDIS_IMAGE", "redis:7.4");
        return started(new ContainerHost(image, port, 6379, container -> container.setCommand(command)), port, args);
    }

    /** Starts a local process even where Docker answers, for a server that needs local files or other servers. */
    public static RedisServer startLocal(String... args) {
        int port = Ports.free();
        Path program = program();
        return started(
                new ProcessHost(data -> new ProcessBuilder(commandLine(
                        program.toString(),
                        List.of("--bind", Ports.HOST, "--port", Integer.toString(port), "--dir", data.toString()),
                        args))),
                port,
                args);
    }

    /**
     * Starts a local process that also serves TLS, at {@link #tlsUri()}, with the certificate of {@link Tls}. The plain
     * port stays open for the admin methods.
     */
    public static RedisServer startWithTls(String... args) {
        Stream<String> tls = Stream.of(
                        List.of("--tls-port", Integer.toString(Ports.free())),
                        List.of("--tls-cert-file", Tls.certificate().toString()),
                        List.of("--tls-key-file", Tls.key().toString()),
                        List.of("--tls-auth-clients", "no"))
                .flatMap(List::stream);
        return startLocal(Stream.concat(tls, Stream.of(args)).toArray(String[]::new));
    }

    /** Starts a local replica of this server, and waits until it is in sync. The caller closes it. */
    public RedisServer startReplica(String... args) {
        RedisServer replica = startLocal(args);
        replica.follow(this);
        return replica;
    }

    /** Makes this server a replica of another, and waits until it is in sync. */
    public void follow(RedisServer primary) {
        command("REPLICAOF", Ports.HOST, primary.port());
        awaitInSync();
    }

    /** Makes this replica a primary. */
    public void promote() {
        command("REPLICAOF", "NO", "ONE");
    }

    public boolean isPrimary() {
        return "master".equals(info("replication").get("role"));
    }

    /** Waits until this replica has its first full copy. */
    public void awaitInSync() {
        Support.await(
                address() + " to copy its primary",
                () -> "up".equals(info("replication").get("master_link_status")));
    }

    /** Adds an ACL user, with rules such as {@code "~paddock:*", "&*", "+@all"}. A restart forgets it. */
    public void addUser(String name, String password, String... rules) {
        command(Stream.concat(Stream.of("ACL", "SETUSER", name, "reset", "on", ">" + password), Stream.of(rules))
                .toArray());
    }

    /** Returns {@code rediss://127.0.0.1:port} of a server from {@link #startWithTls}. */
    public String tlsUri() {
        return "rediss://" + Ports.HOST + ":"
                + list("CONFIG", "GET", "tls-port").get(1);
    }

    Optional<String> password() {
        return Optional.ofNullable(password);
    }

    private static Optional<String> passwordIn(String... args) {
        return Stream.of(args)
                .dropWhile(arg -> !arg.equals("--requirepass"))
                .skip(1)
                .findFirst();
    }

    static Path program() {
        return Processes.find(
                "redis-server",
                "Run this through ./paddock, or install Redis: apt-get install redis-server, or brew install redis.");
    }

    private static List<String> commandLine(String program, List<String> place, String... args) {
        // A save point makes SIGTERM save; this one is too far off to be reached.
        List<String> defaults = List.of("--save", "1000000", "1000000000", "--repl-diskless-sync-delay", "0");
        List<String> login =
                passwordIn(args).map(secret -> List.of("--masterauth", secret)).orElse(List.of());
        return Stream.of(List.of(program), place, defaults, login, List.of(args))
                .flatMap(List::stream)
                .toList();
    }

    static RedisServer started(Host host, int port, String... args) {
        RedisServer server = new RedisServer(host, port, passwordIn(args).orElse(null));
        server.launch();
        server.awaitReady();
        return server;
    }

    @Override
    boolean answers() {
        try {
            return text("PING").equals("PONG");
        } catch (Resp.ErrorReply e) {
            if (String.valueOf(e.getMessage()).startsWith("LOADING")) {
                return false;
            }
            throw e;
        }
    }

    /** Returns {@code redis://127.0.0.1:port}, with no credentials. */
    @Override
    public String uri() {
        return "redis://" + address();
    }

    @Override
    public String version() {
        Map<String, String> info = info("server");
        return info.containsKey("valkey_version")
                ? "Valkey " + info.get("valkey_version")
                : "Redis " + info.get("redis_version");
    }

    /**
     * Runs any command. An error reply is thrown as an {@link IllegalStateException}.
     *
     * @param words byte arrays, or anything whose {@code toString()} is the word
     * @return null, a String (numbers too), or a List of these
     */
    public @Nullable Object command(Object... words) {
        return decode(raw(words));
    }

    /** Runs a command that answers with text. */
    public String text(Object... words) {
        return new String(bytes(words), UTF_8);
    }

    /** Runs a command that answers with a number. */
    public long number(Object... words) {
        return Long.parseLong(text(words));
    }

    /** Runs a command that answers with bytes, such as GET or DUMP. */
    public byte[] bytes(Object... words) {
        if (raw(words) instanceof byte[] bytes) {
            return bytes;
        }
        throw new IllegalStateException(words[0] + " answered with nil or a list. Use command(...) for those.");
    }

    /** Runs a command that answers with a flat list. */
    public List<String> list(Object... words) {
        if (command(words) instanceof List<?> items) {
            return items.stream().map(String::valueOf).toList();
        }
        throw new IllegalStateException(words[0] + " did not answer with a list. Use command(...) for it.");
    }

    /** Returns the keys that match a glob pattern. */
    public List<String> keys(String pattern) {
        return list("KEYS", pattern);
    }

    /** Returns the fields of one section of INFO. */
    public Map<String, String> info(String section) {
        return text("INFO", section)
                .lines()
                .map(line -> line.split(":", 2))
                .filter(field -> field.length == 2)
                .collect(Collectors.toMap(field -> field[0], field -> field[1], (first, second) -> first));
    }

    @Nullable
    Object raw(Object... words) {
        try (Resp connection = new Resp(port())) {
            if (password != null) {
                connection.call("AUTH", password);
            }
            return connection.call(words);
        } catch (IOException e) {
            throw new UncheckedIOException("No answer to " + words[0] + " from " + address(), e);
        }
    }

    private static @Nullable Object decode(@Nullable Object reply) {
        if (reply instanceof List<?> items) {
            List<@Nullable Object> decoded = new ArrayList<>();
            items.forEach(item -> decoded.add(decode(item)));
            return decoded;
        }
        return reply instanceof byte[] bytes ? new String(bytes, UTF_8) : null;
    }
}
