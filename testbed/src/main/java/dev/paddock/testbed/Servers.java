package dev.paddock.testbed;

import java.util.Locale;
import org.testcontainers.DockerClientFactory;

/** The choice between containers and local servers: {@code PADDOCK_SERVERS}, or else whether Docker answers. */
public final class Servers {
    private Servers() {}

    /** Tells whether single servers run in containers. Topologies are always local processes. */
    public static boolean inContainers() {
        String choice = setting("PADDOCK_SERVERS", "");
        return switch (choice.toLowerCase(Locale.ROOT)) {
            case "" -> Docker.ANSWERS;
            case "local" -> false;
            case "containers" -> {
                if (!Docker.ANSWERS) {
                    throw new IllegalStateException("PADDOCK_SERVERS is \"containers\", but Docker does not answer."
                            + " Start Docker, or set PADDOCK_SERVERS=local.");
                }
                yield true;
            }
            default ->
                throw new IllegalStateException(
                        "PADDOCK_SERVERS is \"" + choice + "\". Set it to \"containers\" or \"local\", or unset it.");
        };
    }

    static String setting(String variable, String otherwise) {
        String value = System.getenv(variable);
        return value == null || value.isBlank() ? otherwise : value.strip();
    }

    /** Asks once, and only when needed. */
    private static final class Docker {
        static final boolean ANSWERS = ask();

        private static boolean ask() {
            // Testcontainers logs "no Docker" as an error, but here it is an ordinary answer.
            System.setProperty("org.slf4j.simpleLogger.log.org.testcontainers.dockerclient", "off");
            return DockerClientFactory.instance().isDockerAvailable();
        }
    }
}
