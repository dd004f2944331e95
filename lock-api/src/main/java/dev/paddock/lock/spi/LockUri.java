package dev.paddock.lock.spi;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A store's URI: {@code scheme://[user[:password]@]host[:port][,host...][/path][?option=value&...]}. Spaces around the
 * whole, hosts and options are dropped, and the scheme and option names ignore case. No message or {@code toString()}
 * shows the password.
 */
public final class LockUri {
    private static final Pattern SHAPE =
            Pattern.compile("(?<scheme>[a-zA-Z][a-zA-Z0-9+.-]*):(?://(?:(?<user>[^/?#]*)@)?(?<hosts>[^/?#@]*))?"
                    + "(?<path>[^?#@]*)(?:\\?(?<query>[^#@]*))?(?<fragment>#[^?@]*)?");
    private static final Pattern DURATION = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,3})?) *(ms|s|m|h)");
    private static final Map<String, Long> UNIT_MILLIS = Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L);

    private final String scheme;
    private final String userInfo;
    private final List<String> hosts;
    private final String path;
    private final String fragment;
    private final Map<String, String> options = new LinkedHashMap<>();

    private LockUri(Matcher parts) {
        scheme = parts.group("scheme").toLowerCase(Locale.ROOT);
        userInfo = Objects.toString(parts.group("user"), "");
        hosts = split(Objects.toString(parts.group("hosts"), ""), ",");
        path = parts.group("path").strip();
        fragment = Objects.toString(parts.group("fragment"), "");
        for (String option : split(Objects.toString(parts.group("query"), ""), "&")) {
            String[] pair = option.split("=", 2);
            String name = pair[0].strip().toLowerCase(Locale.ROOT);
            if (pair.length < 2) {
                // Not named, since it may be the end of a password.
                throw new IllegalArgumentException(
                        "An option has no value: write name=value, and an & inside a value as %26");
            }
            if (pair[1].isBlank()) {
                throw new IllegalArgumentException("Option '" + name + "' has no value: write " + name + "=<value>");
            }
            if (options.put(name, pair[1].strip()) != null) {
                throw new IllegalArgumentException("Option '" + name + "' is given twice: keep one");
            }
        }
    }

    public static LockUri parse(String uri) {
        Objects.requireNonNull(uri, "The lock URI is null: give one such as redis://localhost:6379");
        Matcher parts = SHAPE.matcher(uri.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException("The lock URI is malformed: write scheme://host:port, such as "
                    + "redis://localhost:6379, and percent-encode any / ? # in a password and any @ after the host");
        }
        return new LockUri(parts);
    }

    /** The scheme, in lower case. */
    public String scheme() {
        return scheme;
    }

    /** The decoded text before {@code @}, or empty. */
    public String userInfo() {
        return decode(userInfo, "The user or password");
    }

    /** The decoded user and, if there is one, the password. Either may hold an encoded colon. */
    public List<String> login() {
        return Arrays.stream(userInfo.split(":", 2))
                .map(part -> decode(part, "The user or password"))
                .toList();
    }

    /** Each {@code host[:port]}. */
    public List<String> hosts() {
        return hosts;
    }

    /** The decoded path with its leading slash, or empty. */
    public String path() {
        return decode(path, "The path");
    }

    /** The decoded value of an option, whose name is given in lower case. */
    public Optional<String> option(String name) {
        return Optional.ofNullable(options.get(name)).map(value -> decode(value, "Option '" + name + "'"));
    }

    /** Refuses any option but {@code lease}, {@code timeout} and these, in lower case; "#" allows a fragment. */
    public void allowOptions(String... backendOptions) {
        if (!fragment.isEmpty() && !Arrays.asList(backendOptions).contains("#")) {
            throw new IllegalArgumentException("A " + scheme + " URI takes no #fragment: write a literal # as %23");
        }
        Set<String> known = new TreeSet<>(List.of("lease", "timeout"));
        known.addAll(Arrays.asList(backendOptions));
        known.remove("#");
        for (String name : options.keySet()) {
            if (!known.contains(name)) {
                throw new IllegalArgumentException("Unknown option '" + name + "' for " + scheme + ": use " + known);
            }
        }
    }

    /** The {@code lease} and {@code timeout} options, or their defaults. */
    public LockSettings settings() {
        return new LockSettings(
                duration("lease", LockSettings.DEFAULT.lease()), duration("timeout", LockSettings.DEFAULT.timeout()));
    }

    /** The URI as text, <em>password included</em>, less the named options: for a client library to parse. */
    public String without(String... dropped) {
        List<String> names = Arrays.asList(dropped);
        String query = options.entrySet().stream()
                .filter(option -> !names.contains(option.getKey()))
                .map(option -> option.getKey() + "=" + option.getValue())
                .collect(Collectors.joining("&"));
        return address(userInfo.isEmpty() ? "" : userInfo + "@") + (query.isEmpty() ? "" : "?" + query) + fragment;
    }

    @Override
    public String toString() {
        return address("");
    }

    private String address(String credentials) {
        return scheme + "://" + credentials + String.join(",", hosts) + path;
    }

    private Duration duration(String name, Duration fallback) {
        String text = option(name).orElseGet(fallback::toString).toLowerCase(Locale.ROOT);
        Matcher amount = DURATION.matcher(text);
        if (amount.matches()) {
            long unit = Objects.requireNonNull(UNIT_MILLIS.get(amount.group(2)));
            return Duration.ofMillis(Math.round(Double.parseDouble(amount.group(1)) * unit));
        }
        try {
            return Duration.parse(text);
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    "Option " + name + "=" + text + " is not a duration: give a number and a unit, as in 500ms or 10s",
                    e);
        }
    }

    private static List<String> split(String text, String separator) {
        return Arrays.stream(text.split(separator))
                .map(String::strip)
                .filter(part -> !part.isEmpty())
                .toList();
    }

    @SuppressWarnings("UnusedException") // Its message would quote part of a password.
    private static String decode(String text, String what) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(what + " has a stray %: write it as %25");
        }
    }
}
