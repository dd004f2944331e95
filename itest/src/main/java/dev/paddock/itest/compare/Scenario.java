package dev.paddock.itest.compare;

import dev.paddock.testbed.Server;

/** One experiment, run alike on both backends. */
interface Scenario {
    String title();

    Report.Section run(Report.Pair<Server> servers, Compare.Pace pace) throws InterruptedException;
}
