package dev.paddock.itest.cache;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a subclass's tests with Redis locks, with ZooKeeper locks, and with no server at all. */
@ParameterizedClass(name = "{0}")
@EnumSource(Backend.class)
abstract class OnEveryBackend extends Fleet {
    @Parameter
    Backend chosen;

    @BeforeEach
    void choose() {
        backend = chosen;
    }
}
