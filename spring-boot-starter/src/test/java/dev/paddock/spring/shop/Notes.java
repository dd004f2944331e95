package dev.paddock.spring.shop;

import java.util.Optional;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.repository.CrudRepository;

@CacheConfig(cacheNames = "notes")
public interface Notes extends CrudRepository<Note, Long> {
    @Override
    @Cacheable
    Optional<Note> findById(Long id);

    @Override
    @CachePut(key = "#result.id")
    <S extends Note> S save(S note);
}
