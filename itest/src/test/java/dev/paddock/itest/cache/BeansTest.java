package dev.paddock.itest.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.paddock.cache.CacheException;
import dev.paddock.cache.GuardedCache;
import java.time.LocalDateTime;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Classes that were written for an API or an ORM come back whole, or are refused. */
class BeansTest extends Fleet {
    @BeforeEach
    void inMemory() {
        backend = Backend.LOCAL;
    }

    private <V> V cached(Class<V> type, V value) {
        GuardedCache<Long, V> cache =
                node().cache("beans", Long.class, type).ttl(LONG).build(id -> value);
        cache.clear();
        cache.get(1L);
        return cache.getIfPresent(1L).orElseThrow();
    }

    private <V> void assertRefused(Class<V> type, V value, String why) {
        assertThatThrownBy(() -> cached(type, value))
                .isExactlyInstanceOf(CacheException.class)
                .hasMessageContaining(why)
                .hasMessageNotContaining("hunter2");
    }

    enum Status {
        PAID,
        SHIPPED;

        @Override
        public String toString() {
            return "In progress";
        }
    }

    @Test
    void constantsWithOneLabelStayApart() {
        assertThat(cached(Status.class, Status.PAID)).isEqualTo(Status.PAID);
        assertThat(cached(Status.class, Status.SHIPPED)).isEqualTo(Status.SHIPPED);
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    static class Order {
        @JsonProperty(access = JsonProperty.Access.READ_ONLY)
        Long id;

        @JsonFormat(pattern = "yyyy-MM-dd HH:mm")
        LocalDateTime placed;

        String coupon = "welcome";
    }

    @Test
    void annotationsThatShapeAnApiLoseNothing() {
        Order order = new Order();
        order.id = 7L;
        order.placed = LocalDateTime.of(2026, 1, 2, 3, 4, 5, 6);
        order.coupon = null;
        assertThat(cached(Order.class, order)).usingRecursiveComparison().isEqualTo(order);
    }

    record Account(String name, @JsonIgnore String password) {}

    public static class Login {
        private String password = "";

        public void setPassword(String plain) {
            password = "hashed " + plain;
        }

        public String getPassword() {
            return password;
        }
    }

    @Test
    void aFieldThatWouldBeLostOrChangedIsNamed() {
        assertRefused(Account.class, new Account("ann", "hunter2"), "password would come back null");
        Login login = new Login();
        login.setPassword("hunter2");
        assertRefused(Login.class, login, "password would come back changed");
    }

    record Home(ValuesTest.Animal pet, Collection<ValuesTest.Animal> herd, Map<String, ValuesTest.Animal> byName) {}

    @Test
    void aSubclassIsNoticedAtAnyDepthAndInAnyValue() {
        ValuesTest.Animal dog = new ValuesTest.Dog();
        Home plain = new Home(new ValuesTest.Animal(), Set.of(new ValuesTest.Animal()), Map.of());
        GuardedCache<Integer, Home> homes = node().cache("homes", Integer.class, Home.class)
                .ttl(LONG)
                .build(List.of(
                        plain,
                        new Home(dog, List.of(), Map.of()),
                        new Home(null, List.of(dog), Map.of()),
                        new Home(null, Set.of(dog), Map.of()),
                        new Home(null, List.of(), Map.of("Rex", dog)))::get);

        assertThat(homes.get(0)).isPresent();
        for (int key : List.of(1, 2, 3, 4)) {
            assertThatThrownBy(() -> homes.get(key)).hasMessageContaining("without tricks");
        }
    }

    public static class Entity {
        private String state = "new";
        private boolean isActive;

        @JsonIgnore
        Entity parent;

        @JsonIgnore
        List<Entity> children = new ArrayList<>();

        Entity owner;

        protected Entity() {}

        public String getState() {
            return state;
        }

        public boolean isActive() {
            return isActive;
        }

        public String getLabel() {
            return "is " + getState();
        }
    }

    @Test
    void anEntityWithProxiesAndLazyAssociationsIsCached() {
        Entity entity = new Entity();
        entity.isActive = true;
        entity.parent = entity;
        entity.owner = new Entity() {
            @Override
            public String getState() {
                return "loaded";
            }
        };
        entity.children = new AbstractList<>() {
            @Override
            public Entity get(int index) {
                throw new IllegalStateException("No session");
            }

            @Override
            public int size() {
                throw new IllegalStateException("No session");
            }
        };

        Entity back = cached(Entity.class, entity);

        assertThat(back.isActive()).isTrue();
        assertThat(back.owner.getLabel()).isEqualTo("is loaded");
    }
}
