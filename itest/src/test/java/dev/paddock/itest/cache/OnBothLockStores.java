package dev.paddock.itest.cache;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a subclass's tests with Redis locks and with ZooKeeper locks. */
@ParameterizedClass(name = "{0}")
@EnumSource(
        names = {"REDIS", "ZOOKEEPER"},
        value = Backend.class)
abstract class OnBothLockStores extends Fleet {
    @Parameter
    Backend chosen;

    @BeforeEach
    void choose() {
        backend = chosen;
    }
}
