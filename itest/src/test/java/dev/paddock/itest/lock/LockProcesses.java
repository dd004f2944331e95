package dev.paddock.itest.lock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.testbed.ChildJvm;
import dev.paddock.testbed.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;

/** Real JVMs that compete, die and freeze. */
abstract class LockProcesses extends OnStore {
    LockProcesses(Store store) {
        super(store);
    }

    ChildJvm child(Duration lease) {
        return store.own(ChildJvm.start(LockChild.class, store.uri(lease)));
    }

    @Test
    void aCounterIncrementedByThreeJvmsLosesNothing(@TempDir Path folder) throws Exception {
        Path counter = Files.writeString(folder.resolve("counter"), "0");
        List<ChildJvm> children =
                Stream.generate(() -> child(LONG_LEASE)).limit(3).toList();
        children.forEach(child -> child.expect("ready"));
        children.forEach(child -> child.send("count " + counter));
        children.forEach(child -> child.expect("counted"));
        assertThat(counter).hasContent(Integer.toString(3 * LockChild.THREADS * LockChild.INCREMENTS));
    }

    @Test
    void aKilledHolderIsReplacedWithinALease() throws Exception {
        ChildJvm holder = child(SHORT_LEASE);
        LockService locks = store.open(LONG_LEASE);
        holder.send("hold a");
        long token = Long.parseLong(holder.expect("token"));
        assertThat(locks.inspect("a").holders().get(0).process()).startsWith(holder.pid() + "@");
        CompletableFuture<Lease> next = locks.lock("a").acquireAsync(PATIENT);

        holder.kill();
        assertThat(next).succeedsWithin(SHORT_LEASE.plus(SLACK));
        assertThat(next.join().fencingToken()).isGreaterThan(token);
    }

    @Test
    void fiftyDeadWaitersCostOneLeaseInAll() throws Exception {
        LockService locks = store.open(LONG_LEASE);
        Lease held = locks.lock("a").acquire(PATIENT);
        ChildJvm waiters = child(SHORT_LEASE);
        waiters.send("queue a 50");
        waiters.expect("queued");
        awaitWaiting(locks, "a", 50);
        CompletableFuture<Lease> live = store.open(LONG_LEASE).lock("a").acquireAsync(PATIENT);
        awaitWaiting(locks, "a", 51);

        waiters.kill();
        held.close();
        assertThat(live).succeedsWithin(SHORT_LEASE.plus(SLACK));
    }

    @Test
    void aFrozenHolderWakesUpInvalidAndItsLateUpdateIsRefused() throws Exception {
        String database = "mem:" + store.namespace;
        int port = Ports.free();
        System.setProperty("h2.bindAddress", Ports.HOST);
        org.h2.tools.Server sql =
                org.h2.tools.Server.createTcpServer("-tcpPort", "" + port).start();
        store.own(sql::stop);
        Connection db = store.own(DriverManager.getConnection("jdbc:h2:" + database));
        Statement statement = store.own(db.createStatement());
        statement.execute("CREATE TABLE stock (id BIGINT PRIMARY KEY, quantity INT, fence BIGINT NOT NULL DEFAULT 0)");
        statement.execute("INSERT INTO stock (id, quantity) VALUES (7, 10)");

        ChildJvm holder = child(SHORT_LEASE);
        holder.send("sell jdbc:h2:tcp://" + Ports.HOST + ":" + port + "/" + database);
        holder.expect("has read");
        holder.freeze();
        try (Lease lease = store.open(LONG_LEASE).lock("stock:7").acquire(PATIENT)) {
            assertThat(FencedStock.change(db, 7, lease, quantity -> quantity - 3))
                    .isTrue();
        }
        holder.thaw();
        holder.send("go on");

        assertThat(holder.expect("sold")).isEqualTo("false, valid false");
        ResultSet row = store.own(statement.executeQuery("SELECT quantity FROM stock"));
        assertThat(row.next()).isTrue();
        assertThat(row.getInt(1)).isEqualTo(7);
    }

    @Test
    void threadsAreFixedInNumberAndGoneAfterClose() {
        ChildJvm child = child(LONG_LEASE);
        child.send("threads");
        assertThat(Integer.parseInt(child.expect("with 10000 waiters"))).isLessThan(24);
        assertThat(child.expect("after close")).isEqualTo("[]");
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21, disabledReason = "Virtual threads need JDK 21")
    void tenThousandVirtualThreadsOnTwoCarriersAllFinishWhileALeaseIsRenewed() {
        List<String> twoCarriers =
                List.of("-Djdk.virtualThreadScheduler.parallelism=2", "-Djdk.virtualThreadScheduler.maxPoolSize=2");
        ChildJvm child = store.own(ChildJvm.start(twoCarriers, LockChild.class, store.uri(SHORT_LEASE)));
        child.send("virtual");
        assertThat(child.expect("finished", PATIENT.multipliedBy(3))).isEqualTo("10000, still valid true");
    }
}
