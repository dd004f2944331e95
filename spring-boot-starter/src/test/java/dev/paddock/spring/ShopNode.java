package dev.paddock.spring;

import dev.paddock.cache.CacheStats;
import dev.paddock.cache.GuardedCache;
import dev.paddock.spring.shop.Product;
import dev.paddock.spring.shop.Rows;
import dev.paddock.spring.shop.Shop;
import dev.paddock.spring.shop.ShopApplication;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** One running shop, started as Boot starts an application. */
final class ShopNode implements AutoCloseable {
    private static final AtomicLong IDS = new AtomicLong();

    final ConfigurableApplicationContext context;
    final Shop shop;
    final Rows rows;
    final GuardedCache<Long, Product> direct;

    ShopNode(boolean jpa, List<String> properties, Class<?>... more) {
        context = new SpringApplicationBuilder(ShopApplication.class, jpa ? Rows.Jpa.class : Rows.Jdbc.class)
                .sources(more)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .properties(properties.toArray(String[]::new))
                .properties("spring.autoconfigure.exclude="
                        + (jpa ? "" : "org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration"))
                .run();
        shop = context.getBean(Shop.class);
        rows = context.getBean(Rows.class);
        direct = context.getBean(PaddockCacheManager.class)
                .builder("products", Long.class, Product.class)
                .build(rows::find);
        sql().execute("create table if not exists product (id bigint primary key, name varchar(99), stock int)");
    }

    /** For nodes that share a new database and new namespaces. */
    static List<String> settings(String... more) {
        List<String> all = new ArrayList<>(List.of(Apps.isolated()));
        all.add("spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID() + ";LOCK_TIMEOUT=30000");
        // Of fixed size: a pool that grows on demand can miss one waiter of a burst, until a connection comes back.
        all.add("spring.datasource.hikari.maximum-pool-size=20");
        all.add("spring.jpa.hibernate.ddl-auto=none");
        all.addAll(List.of(more));
        return all;
    }

    JdbcTemplate sql() {
        return context.getBean(JdbcTemplate.class);
    }

    long insert(String name, int stock) {
        long id = IDS.incrementAndGet();
        sql().update("insert into product values (?, ?, ?)", id, name, stock);
        return id;
    }

    String name(long id) {
        return shop.find(id).name();
    }

    String cachedName(long id) {
        return direct.getIfPresent(id).map(Product::name).orElse(null);
    }

    CacheStats stats() {
        return direct.stats();
    }

    TransactionTemplate transaction() {
        return new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
    }

    void inTransaction(Consumer<TransactionStatus> work) {
        transaction().executeWithoutResult(work);
    }

    @Override
    public void close() {
        context.close();
    }
}
