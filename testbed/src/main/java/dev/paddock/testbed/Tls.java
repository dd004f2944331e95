package dev.paddock.testbed;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A self-signed certificate for 127.0.0.1 and localhost, made once for this JVM. */
public final class Tls {
    /** The password of {@link #trustStore()}. */
    public static final String STORE_PASSWORD = "testbed";

    private static final String ALIAS = "server";
    private static final Path FOLDER = Scratch.folder("tls");

    static {
        Support.run(Tls::generate);
    }

    private Tls() {}

    private static void generate() throws Exception {
        Processes.run(List.of(
                ChildJvm.jdkTool("keytool"),
                "-J-XX:TieredStopAtLevel=1",
                "-genkeypair",
                "-alias",
                ALIAS,
                "-keyalg",
                "RSA",
                "-dname",
                "CN=localhost",
                "-ext",
                "san=dns:localhost,ip:" + Ports.HOST,
                "-keystore",
                trustStore().toString(),
                "-storepass",
                STORE_PASSWORD));
        KeyStore store = store();
        writePem(certificate(), "CERTIFICATE", store.getCertificate(ALIAS).getEncoded());
        writePem(
                key(),
                "PRIVATE KEY",
                store.getKey(ALIAS, STORE_PASSWORD.toCharArray()).getEncoded());
    }

    private static KeyStore store() throws Exception {
        return KeyStore.getInstance(trustStore().toFile(), STORE_PASSWORD.toCharArray());
    }

    private static void writePem(Path file, String label, byte[] content) throws Exception {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
        Files.writeString(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }

    /** Returns the certificate as a PEM file. */
    public static Path certificate() {
        return FOLDER.resolve("server.crt");
    }

    static Path key() {
        return FOLDER.resolve("server.key");
    }

    /** Returns a PKCS12 store with the certificate. */
    public static Path trustStore() {
        return FOLDER.resolve("store.p12");
    }

    /** Returns the options that make a {@link ChildJvm} trust the certificate by default. */
    public static List<String> jvmOptions() {
        return List.of(
                "-Djavax.net.ssl.trustStore=" + trustStore(), "-Djavax.net.ssl.trustStorePassword=" + STORE_PASSWORD);
    }

    /** Returns a client context that trusts only the certificate. */
    public static SSLContext context() {
        return Support.call(() -> {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store());
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        });
    }
}
