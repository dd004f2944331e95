package dev.paddock.itest.chaos;

/** The guarantees that a history can decide. */
enum Promise {
    L1("Exclusion", "leases"),
    L2("Fencing", "exclusive leases"),
    L3("Deadline", "acquisitions and closes"),
    L4("No orphans", "probes of a name that was given up"),
    C1("One load", "loads"),
    C2("No stale read", "reads after a change"),
    C3("No crash gap", "reads after an unfinished change"),
    C4("Bounded load", "reads in an outage");

    final String title;
    final String counted;

    Promise(String title, String counted) {
        this.title = title;
        this.counted = counted;
    }
}
