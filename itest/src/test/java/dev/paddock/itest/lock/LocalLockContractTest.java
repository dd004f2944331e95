package dev.paddock.itest.lock;

import dev.paddock.lock.LockService;
import dev.paddock.lock.contract.LockContract;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;

class LocalLockContractTest extends LockContract {
    private final String space = "local:" + UUID.randomUUID();

    @Override
    protected String uri(Duration lease) {
        return space + "?lease=" + lease;
    }

    /** This backend cannot be listed, so ask about the names that the suite uses most. */
    @Override
    protected Collection<String> leftovers() {
        List<String> held = new ArrayList<>();
        try (LockService observer = LockService.open(space)) {
            for (String name : List.of("a", "b", "c", "x", "hot", "pool")) {
                observer.inspect(name).holders().forEach(holder -> held.add(name + ": " + holder));
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return held;
    }
}
