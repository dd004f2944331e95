package dev.paddock.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.protocol.ProtocolVersion;
import java.io.File;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A URI, {@code scheme://[[user:]password@]host[:port][,host...][/database][?option=value&...][#master]}, as Lettuce's
 * settings. Messages quote no part of it that could be a password.
 */
public final class RedisAddress {
    /** The schemes; those that start with {@code rediss} use TLS. */
    public static final List<String> SCHEMES =
            List.of("redis", "rediss", "redis-sentinel", "rediss-sentinel", "redis-cluster", "rediss-cluster");

    /** The options, in lower case. */
    public static final List<String> OPTIONS =
            List.of("ca", "master", "protocol", "sentinelmasterid", "sentinelpassword", "sentineluser");

    private static final Pattern SHAPE =
            Pattern.compile("(?<scheme>[a-zA-Z-]+)://(?:(?<user>[^/?#]*)@)?(?<hosts>[^/?#@]*)"
                    + "(?:/(?<database>[^?#@]*))?(?:\\?(?<query>[^#@]*))?(?:#(?<master>[^@]*))?");
    private static final Pattern HOST = Pattern.compile("(?:\\[([0-9a-fA-F:.]+)]|([\\w.-]+))(?: *: *(\\d{1,5}))?");

    /** One URI, or for a Cluster one per seed. */
    final List<RedisURI> uris = new ArrayList<>();

    final boolean cluster;
    final ClientOptions clientOptions;

    private final Map<String, String> options = new HashMap<>();
    private final boolean tls;

    RedisAddress(String uri) {
        Objects.requireNonNull(uri, "The Redis URI is null: give one such as redis://localhost:6379");
        Matcher parts = SHAPE.matcher(uri.strip());
        require(
                parts.matches(),
                "The Redis URI is malformed: write scheme://host:port, such as redis://localhost:6379,"
                        + " and percent-encode any / ? # in a password and any @ after the host");
        String scheme = parts.group("scheme").toLowerCase(Locale.ROOT);
        require(SCHEMES.contains(scheme), "Unknown Redis scheme '" + scheme + "': use one of " + SCHEMES);
        tls = scheme.startsWith("rediss");
        cluster = scheme.endsWith("-cluster");
        boolean sentinel = scheme.endsWith("-sentinel");
        readOptions(part(parts, "query"), part(parts, "master"), sentinel);

        List<RedisURI.Builder> hosts = hosts(part(parts, "hosts"), sentinel ? 26379 : 6379);
        require(
                hosts.size() == 1 || cluster || sentinel,
                scheme + ":// takes one host: for several, use " + scheme + "-sentinel:// or " + scheme
                        + "-cluster://");
        String database = part(parts, "database");
        require(
                database.matches("\\d{0,9}"),
                "The path of a Redis URI is a database number, as in redis://host:6379/2");
        int number = database.isEmpty() ? 0 : Integer.parseInt(database);
        require(number == 0 || !cluster, "Redis Cluster has only database 0: leave the path out");

        String[] login = Objects.toString(parts.group("user"), "").split(":", 2);
        String user = login.length == 2 ? decode(login[0]) : "";
        String password = decode(login[login.length - 1]);
        for (RedisURI.Builder host : sentinel ? List.of(behindSentinels(hosts)) : hosts) {
            uris.add(withLogin(host, user, password).withDatabase(number).build());
        }
        clientOptions = clientOptions();
    }

    private void readOptions(String query, String master, boolean sentinel) {
        for (String option : (query + (master.isEmpty() ? "" : "&master=" + master)).split("&", -1)) {
            if (option.isBlank()) {
                continue;
            }
            String[] pair = option.split("=", 2);
            String name = pair[0].strip().toLowerCase(Locale.ROOT);
            require(pair.length == 2, "An option has no value: write name=value, and an & inside a value as %26");
            require(OPTIONS.contains(name), "Unknown Redis option '" + name + "': use " + OPTIONS);
            require(!pair[1].isBlank(), "Option '" + name + "' has no value: write " + name + "=<value>");
            require(
                    sentinel || name.equals("ca") || name.equals("protocol"),
                    "Option '" + name + "' needs redis-sentinel://");
            String known = options.put(name.equals("sentinelmasterid") ? "master" : name, decode(pair[1].strip()));
            require(known == null, "Option '" + name + "' is given twice: keep one");
        }
    }

    private List<RedisURI.Builder> hosts(String list, int defaultPort) {
        List<RedisURI.Builder> hosts = new ArrayList<>();
        for (String host : list.replaceFirst(",$", "").split(",", -1)) {
            Matcher parts = HOST.matcher(host.strip());
            require(parts.matches(), "A host of the Redis URI is missing or malformed: write host:port, or [::1]:port");
            int port = parts.group(3) == null ? defaultPort : Integer.parseInt(parts.group(3));
            require(port > 0 && port <= 65535, "A port of the Redis URI is out of range: give one from 1 to 65535");
            hosts.add(RedisURI.Builder.redis(Objects.toString(parts.group(1), parts.group(2)), port)
                    .withSsl(tls));
        }
        return hosts;
    }

    private RedisURI.Builder behindSentinels(List<RedisURI.Builder> sentinels) {
        require(options.containsKey("master"), "A Sentinel URI must name the primary: add ?master=<name>");
        RedisURI.Builder primary =
                RedisURI.builder().withSentinelMasterId(option("master")).withSsl(tls);
        sentinels.forEach(
                host -> primary.withSentinel(withLogin(host, option("sentineluser"), option("sentinelpassword"))
                        .build()));
        return primary;
    }

    private ClientOptions clientOptions() {
        ClientOptions.Builder builder = ClientOptions.builder();
        switch (option("protocol").toLowerCase(Locale.ROOT)) {
            case "" -> {}
            case "2", "resp2" -> builder.protocolVersion(ProtocolVersion.RESP2);
            case "3", "resp3" -> builder.protocolVersion(ProtocolVersion.RESP3);
            default ->
                throw new IllegalArgumentException("Unknown protocol '" + option("protocol") + "': use resp2 or resp3");
        }
        if (options.containsKey("ca")) {
            File pem = new File(option("ca"));
            require(tls, "Option 'ca' needs TLS: start the scheme with rediss");
            require(
                    pem.isFile() && pem.canRead(),
                    "Option 'ca' names " + pem + ", which cannot be read: give a PEM file");
            builder.sslOptions(SslOptions.builder().trustManager(pem).build());
        }
        return builder.build();
    }

    private String option(String name) {
        return options.getOrDefault(name, "");
    }

    private static RedisURI.Builder withLogin(RedisURI.Builder uri, String user, String password) {
        if (!user.isEmpty()) {
            return uri.withAuthentication(user, password.toCharArray());
        }
        return password.isEmpty() ? uri : uri.withPassword(password.toCharArray());
    }

    private static String part(Matcher parts, String name) {
        return Objects.toString(parts.group(name), "").strip();
    }

    private static String decode(String text) {
        require(!text.matches("(?s).*%(?!\\p{XDigit}{2}).*"), "The Redis URI has a stray %: write it as %25");
        return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
