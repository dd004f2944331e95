package dev.paddock.bench;

/** One way to do a scenario's work. */
record Contender(String name, Role role, Setup setup) {
    enum Role {
        PADDOCK,
        PEER,
        /** Shown for scale: a bare client, or something that promises less. Never "the fastest peer". */
        REFERENCE
    }

    /** How the contender is measured. */
    sealed interface Setup {}

    /** In this JVM, in rounds that alternate with the other contenders'. */
    @FunctionalInterface
    non-sealed interface Timed extends Setup {
        /** Opens clients, which the scope closes. */
        Workload open(Store store, Scope scope) throws Exception;
    }

    /** By {@link NearHitBenchmark}, in a JVM of its own. */
    record Forked(String benchmark, CacheLibrary library, int keys) implements Setup {}

    static Contender timed(String name, Role role, Timed setup) {
        return new Contender(name, role, setup);
    }

    Contender as(String newName, Role newRole) {
        return new Contender(newName, newRole, setup);
    }
}
