package dev.paddock.spring;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.resource.ClientResources;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * Where the application's Redis is, and how to connect to it.
 *
 * @param uris one, or for a Cluster one per seed
 */
record RedisTarget(
        List<RedisURI> uris,
        boolean cluster,
        ClientOptions options,
        @Nullable ClientResources resources) {
    static final String PREFIX = "spring.data.redis";

    /** Reads {@code spring.data.redis.*} as Boot does, for applications without its Redis starter. */
    static RedisTarget of(Binder binder, Supplier<SslBundles> bundles, @Nullable ClientResources resources) {
        Properties redis = binder.bindOrCreate(PREFIX, Properties.class);
        RedisURI.Builder template = redis.server();
        Optional.ofNullable(redis.clientName).filter(StringUtils::hasText).ifPresent(template::withClientName);
        ClientOptions.Builder options = ClientOptions.builder();
        String bundle = redis.ssl.bundle;
        if (Objects.requireNonNullElse(redis.ssl.enabled, StringUtils.hasText(bundle))) {
            template.withSsl(true);
            if (StringUtils.hasText(bundle)) {
                options.sslOptions(sslOptions(bundles.get().getBundle(bundle.strip())));
            }
        }
        RedisURI server = template.build();
        if (redis.sentinel != null) {
            Sentinel sentinel = redis.sentinel;
            Assert.hasText(sentinel.master, PREFIX + ".sentinel.master is missing");
            List<RedisURI> sentinels = nodes(".sentinel.nodes", sentinel.nodes).stream()
                    .map(node ->
                            login(node, sentinel.username, sentinel.password).build())
                    .toList();
            return new RedisTarget(
                    List.of(behind(sentinels, sentinel.master.strip(), server)), false, options.build(), resources);
        }
        if (redis.cluster != null) {
            List<RedisURI> seeds = nodes(".cluster.nodes", redis.cluster.nodes).stream()
                    .map(node -> like(server, node).build())
                    .toList();
            return new RedisTarget(seeds, true, options.build(), resources);
        }
        return new RedisTarget(List.of(server), false, options.build(), resources);
    }

    /** The primary that these Sentinels know by this name, with the template's database, login and TLS. */
    static RedisURI behind(List<RedisURI> sentinels, String master, RedisURI template) {
        RedisURI.Builder primary =
                like(template, RedisURI.builder()).withSentinelMasterId(master).withDatabase(template.getDatabase());
        sentinels.forEach(sentinel -> primary.withSentinel(
                RedisURI.builder(sentinel).withSsl(template).build()));
        return primary.build();
    }

    static RedisURI.Builder like(RedisURI template, RedisURI.Builder node) {
        Optional.ofNullable(template.getClientName()).ifPresent(node::withClientName);
        return node.withSsl(template).withAuthentication(template);
    }

    static RedisURI.Builder login(RedisURI.Builder uri, @Nullable String user, @Nullable String password) {
        if (!StringUtils.hasLength(password)) {
            return uri;
        }
        return StringUtils.hasText(user)
                ? uri.withAuthentication(user, password.toCharArray())
                : uri.withPassword(password.toCharArray());
    }

    private static List<RedisURI.Builder> nodes(String property, List<String> nodes) {
        Assert.notEmpty(nodes, PREFIX + property + " is missing");
        return nodes.stream()
                .map(String::strip)
                .map(node -> {
                    Assert.isTrue(node.matches(".+:\\d{1,5}"), PREFIX + property + " must list each node as host:port");
                    int colon = node.lastIndexOf(':');
                    return RedisURI.Builder.redis(
                            node.substring(0, colon), Integer.parseInt(node.substring(colon + 1)));
                })
                .toList();
    }

    private static SslOptions sslOptions(SslBundle bundle) {
        SslOptions.Builder ssl = SslOptions.builder()
                .keyManager(bundle.getManagers().getKeyManagerFactory())
                .trustManager(bundle.getManagers().getTrustManagerFactory());
        Optional.ofNullable(bundle.getOptions().getCiphers()).ifPresent(ssl::cipherSuites);
        Optional.ofNullable(bundle.getOptions().getEnabledProtocols()).ifPresent(ssl::protocols);
        return ssl.build();
    }

    record Properties(
            @Nullable String url,
            @DefaultValue("localhost") String host,
            @DefaultValue("6379") int port,
            int database,
            @Nullable String username,
            @Nullable String password,
            @Nullable String clientName,
            @Nullable Sentinel sentinel,
            @Nullable Cluster cluster,
            @DefaultValue Ssl ssl) {

        @SuppressWarnings("UnusedException") // Its message would quote the password.
        RedisURI.Builder server() {
            if (!StringUtils.hasText(url)) {
                return login(RedisURI.Builder.redis(host.strip(), port), username, password)
                        .withDatabase(database);
            }
            try {
                return RedisURI.builder(RedisURI.create(url.strip()));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        PREFIX + ".url is malformed: write redis://user:password@host:port, percent-encoded");
            }
        }
    }

    record Sentinel(
            @DefaultValue("") String master,
            @DefaultValue List<String> nodes,
            @Nullable String username,
            @Nullable String password) {}

    record Cluster(@DefaultValue List<String> nodes) {}

    record Ssl(@Nullable Boolean enabled, @Nullable String bundle) {}
}
