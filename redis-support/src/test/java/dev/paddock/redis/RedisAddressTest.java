package dev.paddock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.ProtocolVersion;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RedisAddressTest {
    @Test
    void caseAndSpacesDoNotMatter() {
        RedisAddress address =
                new RedisAddress(" REDISS-Cluster://app:p%2F@+: @node_1 : 7000, [::1], /? Protocol = Resp2 \r\n");
        assertThat(address.cluster).isTrue();
        assertThat(address.uris)
                .map(uri -> uri.getHost() + " " + uri.getPort() + " " + uri.isSsl() + " " + login(uri))
                .containsExactly("node_1 7000 true app/p/@+: ", "::1 6379 true app/p/@+: ");
        assertThat(address.clientOptions.getConfiguredProtocolVersion()).isEqualTo(ProtocolVersion.RESP2);
    }

    @ParameterizedTest
    @CsvSource({"&master=main", "&sentinelMasterId=main", "#main"})
    void sentinelsHaveALoginOfTheirOwn(String master) {
        RedisURI uri = new RedisAddress("redis-sentinel://data@a,b:1/2?sentinelUser=s&sentinelPassword=watch" + master)
                .uris.get(0);
        assertThat(uri.getSentinelMasterId()).isEqualTo("main");
        assertThat(uri.getDatabase()).isEqualTo(2);
        assertThat(login(uri)).isEqualTo("null/data");
        assertThat(uri.getSentinels())
                .map(one -> one.getPort() + " " + login(one))
                .containsExactly("26379 s/watch", "1 s/watch");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            host:6379                                | malformed
            redis://:hunter2/x@host                  | percent-encode
            redis://:hunter2%@host                   | %25
            redis://:hunter2                         | host
            http://:hunter2@host                     | Unknown Redis scheme
            redis://:hunter2@a,b                     | redis-cluster://
            redis://:hunter2@host:70000              | out of range
            redis://:hunter2@host/zero               | database number
            redis-cluster://:hunter2@host/1          | only database 0
            redis-sentinel://:hunter2@host           | master=<name>
            redis-sentinel://host?master=a#b         | twice
            redis://host?password=hunter2            | Unknown Redis option 'password'
            redis-sentinel://host?sentinelPassword=x&hunter2   | %26
            redis://host?protocol=                   | no value
            redis://:hunter2@host?ca=x.pem           | needs TLS
            rediss://:hunter2@host?ca=missing.pem    | cannot be read
            """)
    void aBadUriIsExplainedWithoutItsPassword(String uri, String explanation) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new RedisAddress(uri))
                .withMessageContaining(explanation)
                .withMessageNotContaining("hunter2")
                .withNoCause();
    }

    private static String login(RedisURI uri) {
        RedisCredentials credentials =
                uri.getCredentialsProvider().resolveCredentials().block();
        return credentials.getUsername() + "/" + new String(credentials.getPassword());
    }
}
