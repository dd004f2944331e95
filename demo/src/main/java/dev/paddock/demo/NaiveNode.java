package dev.paddock.demo;

import io.lettuce.core.RedisClient;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.Optional;
import tools.jackson.databind.json.JsonMapper;

/** Cache-aside as it is usually written: get, else query and set; update, then delete. */
final class NaiveNode implements Node {
    private final Database database;
    private final Duration ttl;
    private final RedisClient client;
    private final RedisCommands<String, String> redis;

    NaiveNode(Database database, String redisUri, Duration ttl) {
        this.database = database;
        this.ttl = ttl;
        client = RedisClient.create(redisUri);
        redis = client.connect().sync();
    }

    @Override
    public Optional<Post> read(long id) {
        String cached = redis.get("post:" + id);
        if (cached != null) {
            return Optional.of(JsonMapper.shared().readValue(cached, Post.class));
        }
        Post post = database.find(id);
        if (post != null) {
            redis.set("post:" + id, JsonMapper.shared().writeValueAsString(post), SetArgs.Builder.px(ttl));
        }
        return Optional.ofNullable(post);
    }

    @Override
    public Post edit(long id, String title) {
        Post saved = database.update(id, title);
        redis.del("post:" + id);
        return saved;
    }

    @Override
    public void close() {
        client.close();
    }
}
