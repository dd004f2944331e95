package dev.paddock.spring.shop;

import dev.paddock.spring.Locked;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.transaction.annotation.Transactional;

/** A service as it is written for Spring's own cache. Each {@code Runnable} runs after the query or the update. */
@CacheConfig(cacheNames = "products")
public class Shop {
    public static final AtomicInteger LOADS = new AtomicInteger();

    private final Rows rows;

    public Shop(Rows rows) {
        this.rows = rows;
    }

    @Cacheable
    @Transactional(readOnly = true)
    public Product find(long id) {
        return load(id, () -> {});
    }

    @Cacheable(key = "#id")
    public Product find(long id, Runnable then) {
        return load(id, then);
    }

    @Cacheable(key = "#id")
    @Transactional
    public Product findAfter(long id, Runnable first) {
        first.run();
        return load(id, () -> {});
    }

    @Cacheable(key = "#id", sync = true)
    @Transactional
    public Product findOnceAfter(long id, Runnable first) {
        return findAfter(id, first);
    }

    @Cacheable(key = "#id", sync = true)
    @Transactional(readOnly = true)
    public Product findOnce(long id, Runnable then) {
        return load(id, then);
    }

    @CacheEvict(key = "#id")
    @Transactional
    public void rename(long id, String name, Runnable then) {
        rows.update(new Product(id, name, 0));
        then.run();
    }

    @CacheEvict(key = "#id", beforeInvocation = true)
    @Transactional
    public void renameEvictingFirst(long id, String name, Runnable then) {
        rows.update(new Product(id, name, 0));
        then.run();
    }

    @CacheEvict(allEntries = true)
    @Transactional
    public void renameEvictingAll(long id, String name, Runnable then) {
        rows.update(new Product(id, name, 0));
        then.run();
    }

    @CachePut(key = "#result.id")
    @Transactional
    public Product save(long id, String name, Runnable then) {
        Product product = new Product(id, name, 0);
        rows.update(product);
        then.run();
        return product;
    }

    @Locked(name = "'stock:' + #id", maxWait = "60s")
    @Transactional
    public void sellOne(long id) {
        Product product = rows.find(id);
        rows.update(new Product(id, product.name(), product.stock() - 1));
    }

    @Locked(name = "'stock:' + #id", maxHold = "${shop.max-hold:500ms}")
    @Transactional
    public void sellOutBriefly(long id, Runnable then) {
        rows.update(new Product(id, "sold out", 0));
        then.run();
    }

    private Product load(long id, Runnable then) {
        LOADS.incrementAndGet();
        Product product = rows.find(id);
        then.run();
        return product;
    }
}
