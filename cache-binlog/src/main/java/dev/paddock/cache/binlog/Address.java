package dev.paddock.cache.binlog;

import com.github.shyiko.mysql.binlog.network.SSLMode;
import dev.paddock.lock.spi.LockUri;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** A database's URI: where it is, how to log in, and whom to trust. {@link #toString()} has no password. */
final class Address {
    private static final String FORM = "write mysql://user:password@host:3306";
    private static final Pattern HOST = Pattern.compile("(\\[[^\\]]+]|[^:\\s]+)(?::(\\d{1,5}))?");

    final String host;
    final int port;
    final String user;
    final String password;
    final SSLMode sslMode;
    final SSLSocketFactory tls;
    /** How long the server may be silent. */
    final Duration timeout;

    Address(String text) {
        LockUri uri = parse(Objects.requireNonNull(text, "The database URI is null: " + FORM));
        require(List.of("mysql", "mariadb").contains(uri.scheme()), "has the scheme " + uri.scheme() + ": " + FORM);
        Matcher place = HOST.matcher(uri.hosts().size() == 1 ? uri.hosts().get(0) : "");
        require(place.matches(), "must name one host: " + FORM);
        host = place.group(1).toLowerCase(Locale.ROOT);
        port = place.group(2) == null ? 3306 : Integer.parseInt(place.group(2));
        require(port > 0 && port <= 0xFFFF, "has a port outside 1 to 65535");
        List<String> login = uri.login();
        user = login.get(0);
        password = login.size() == 2 ? login.get(1) : "";
        require(!user.isEmpty(), "has no user: " + FORM);
        String rest = uri.without("sslmode", "sslca", "timeout");
        require(!rest.contains("?"), "has an unknown option: use sslMode, sslCa or timeout");
        timeout = uri.option("timeout").isPresent() ? uri.settings().timeout() : Duration.ofSeconds(10);
        Optional<String> authority = uri.option("sslca");
        sslMode = uri.option("sslmode")
                .map(Address::sslMode)
                .orElse(authority.isPresent() ? SSLMode.VERIFY_IDENTITY : SSLMode.PREFERRED);
        boolean verifies = sslMode == SSLMode.VERIFY_CA || sslMode == SSLMode.VERIFY_IDENTITY;
        require(verifies || authority.isEmpty(), "has an sslCa that its sslMode ignores: use sslMode=verify_identity");
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, verifies ? trusted(authority) : new TrustManager[] {new AnyServer()}, null);
            tls = context.getSocketFactory();
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalArgumentException("sslCa must be the path of a file of PEM certificates: " + e, e);
        }
    }

    @SuppressWarnings("UnusedException") // It speaks of locks.
    private static LockUri parse(String text) {
        try {
            return LockUri.parse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("The database URI is malformed: " + FORM
                    + ", percent-encode any / ? # % in the password, and give each option once, with a value");
        }
    }

    private static SSLMode sslMode(String name) {
        for (SSLMode mode : SSLMode.values()) {
            if (mode.name().equalsIgnoreCase(name.replace('-', '_'))) {
                return mode;
            }
        }
        throw new IllegalArgumentException(
                "sslMode is '" + name + "': use disabled, preferred, required, verify_ca or verify_identity");
    }

    /** Trusts the certificates in the file, or else those of the JVM. */
    private static TrustManager[] trusted(Optional<String> file) throws IOException, GeneralSecurityException {
        KeyStore store = null;
        if (file.isPresent()) {
            store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            try (InputStream in = Files.newInputStream(Path.of(file.get()))) {
                for (Certificate one : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                    store.setCertificateEntry("ca" + store.size(), one);
                }
            }
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory.getTrustManagers();
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalArgumentException("The database URI " + problem);
        }
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }

    /** The modes "preferred" and "required" encrypt without asking who answers, as in MySQL's own clients. */
    private static final class AnyServer implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) {}

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) {}

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
