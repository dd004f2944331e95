package dev.paddock.spring.shop;

import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** The product table, through JDBC or through JPA. */
public interface Rows {
    Product find(long id);

    void update(Product product);

    class Jdbc implements Rows {
        private final JdbcTemplate sql;

        public Jdbc(JdbcTemplate sql) {
            this.sql = sql;
        }

        @Override
        public Product find(long id) {
            return sql
                    .query(
                            "select name, stock from product where id = ?",
                            (row, n) -> new Product(id, row.getString(1), row.getInt(2)),
                            id)
                    .stream()
                    .findAny()
                    .orElse(null);
        }

        @Override
        public void update(Product product) {
            sql.update(
                    "update product set name = ?, stock = ? where id = ?",
                    product.name(),
                    product.stock(),
                    product.id());
        }
    }

    /** Never flushes by itself, so its updates reach the database at the commit. */
    class Jpa implements Rows {
        @PersistenceContext
        EntityManager entities;

        @Override
        public Product find(long id) {
            ProductRow row = entities.find(ProductRow.class, id);
            return row == null ? null : new Product(id, row.name, row.stock);
        }

        @Override
        public void update(Product product) {
            ProductRow row = entities.find(ProductRow.class, product.id());
            row.name = product.name();
            row.stock = product.stock();
        }
    }
}
