package dev.paddock.itest.lock;

import static dev.paddock.itest.lock.OnStore.PATIENT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.paddock.lock.DistributedLock;
import dev.paddock.lock.Lease;
import dev.paddock.lock.LockService;
import dev.paddock.lock.spi.ClaimListener;
import dev.paddock.lock.spi.ClaimRequest;
import dev.paddock.lock.spi.LockMode;
import dev.paddock.lock.spi.LockProvider;
import dev.paddock.lock.spi.LockStore;
import dev.paddock.lock.spi.LockUri;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.Collections;
import java.util.List;
import java.util.Scanner;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Another process, which does one thing that its parent asks for. */
public final class LockChild {
    static final int THREADS = 4;
    static final int INCREMENTS = 100;

    private LockChild() {}

    public static void main(String[] args) throws Exception {
        Scanner parent = new Scanner(System.in, UTF_8);
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        LockService locks = LockService.open(args[0]);
        System.out.println("ready");
        String command = parent.next();
        String argument = parent.nextLine().strip();
        switch (command) {
            case "hold" ->
                System.out.println(
                        "token " + locks.lock(argument).acquire(PATIENT).fencingToken());
            case "count" -> count(locks.lock("counter"), Path.of(argument));
            case "queue" -> queue(LockUri.parse(args[0]), argument.split(" ", -1));
            case "sell" -> sell(locks, argument, parent);
            case "threads" -> threads(locks, before);
            case "virtual" -> virtual(locks);
            default -> throw new IllegalArgumentException(command);
        }
        parent.hasNextLine();
    }

    private static void count(DistributedLock lock, Path counter) throws Exception {
        Callable<Object> increments = () -> {
            for (int i = 0; i < INCREMENTS; i++) {
                lock.withLock(
                        PATIENT,
                        lease -> Files.writeString(counter, "" + (Integer.parseInt(Files.readString(counter)) + 1)));
            }
            return true;
        };
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        for (Future<Object> done : threads.invokeAll(Collections.nCopies(THREADS, increments))) {
            done.get();
        }
        System.out.println("counted");
    }

    /** Goes below the engine, which would make one claim of them all. */
    private static void queue(LockUri uri, String[] nameAndCount) {
        ClaimListener deaf = (ClaimListener) Proxy.newProxyInstance(
                LockChild.class.getClassLoader(), new Class<?>[] {ClaimListener.class}, (proxy, method, args) -> null);
        for (LockProvider provider : ServiceLoader.load(LockProvider.class)) {
            if (provider.schemes().contains(uri.scheme())) {
                LockStore store = provider.open(uri);
                for (int i = 0; i < Integer.parseInt(nameAndCount[1]); i++) {
                    store.claim(new ClaimRequest(nameAndCount[0], LockMode.MUTEX, 0, true), deaf);
                }
            }
        }
        System.out.println("queued");
    }

    private static void sell(LockService locks, String url, Scanner parent) throws Exception {
        try (Connection db = DriverManager.getConnection(url);
                Lease lease = locks.lock("stock:7").acquire(PATIENT)) {
            boolean sold = FencedStock.change(db, 7, lease, quantity -> {
                System.out.println("has read");
                parent.nextLine();
                return quantity - 1;
            });
            System.out.println("sold " + sold + ", valid " + lease.isValid());
        }
    }

    private static void threads(LockService locks, Set<Thread> before) throws Exception {
        DistributedLock lock = locks.lock("a");
        Lease first = lock.acquire(PATIENT);
        List<CompletableFuture<Void>> waiters = Stream.generate(
                        () -> lock.acquireAsync(PATIENT).thenAccept(Lease::close))
                .limit(10_000)
                .toList();
        int waiting = newThreads(before).size();
        first.close();
        waiters.forEach(CompletableFuture::join);
        System.out.println(
                "with 10000 waiters " + Math.max(waiting, newThreads(before).size()));

        locks.close();
        // The end of an event loop can start Netty's notifier thread, which ends a second later.
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(10);
        var left = newThreads(before);
        while (!left.isEmpty() && System.nanoTime() - end < 0) {
            left.iterator().next().join(100);
            left = newThreads(before);
        }
        System.out.println("after close " + left);
    }

    /** Each holder sleeps, so it finishes only if the waiters have left a carrier free. */
    private static void virtual(LockService locks) throws Exception {
        Lease bystander = locks.lock("b").acquire(PATIENT);
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        Callable<Integer> holder = () -> locks.lock("a").withLock(PATIENT.multipliedBy(2), lease -> {
            LockSupport.parkNanos(200_000);
            return 1;
        });
        int finished = 0;
        for (Future<Integer> one : threads.invokeAll(Collections.nCopies(10_000, holder))) {
            finished += one.get();
        }
        System.out.println("finished " + finished + ", still valid " + bystander.isValid());
    }

    private static List<Thread> newThreads(Set<Thread> before) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread))
                .toList();
    }
}
