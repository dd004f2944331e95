package dev.paddock.lock.spi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.URLEncoder;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LockUriTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "zookeeper://a:1,b:2/shop?lease=1500ms",
                " ZooKeeper://a:1, b:2/shop?LEASE = 1.5 S\r\n",
                "zookeeper://a:1,b:2,/shop?lease=PT1.5S&"
            })
    void readsWhatPeopleType(String text) {
        LockUri uri = LockUri.parse(text);
        assertThat(uri).hasToString("zookeeper://a:1,b:2/shop");
        assertThat(uri.settings()).isEqualTo(LockSettings.DEFAULT.withLease(Duration.ofMillis(1500)));
    }

    @Test
    void handsTheRestToAClientLibrary() {
        assertThat(LockUri.parse("redis-sentinel://:p%40@a:1/0?lease=1s&x=y#main")
                        .without("lease"))
                .isEqualTo("redis-sentinel://:p%40@a:1/0?x=y#main");
    }

    @Test
    void theRestOfAnOptionThatAnAmpersandCutsIsNotShown() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LockUri.parse("redis-sentinel://host?sentinelPassword=x&secret"))
                .withMessageContaining("%26")
                .withMessageNotContaining("secret");
    }

    @Test
    void anyEncodedPasswordSurvivesAndIsNeverShown() {
        Random random = new Random(1);
        for (int i = 0; i < 1000; i++) {
            StringBuilder password = new StringBuilder("secret");
            random.ints(8, 1, 0x200).forEach(password::appendCodePoint);
            String encoded = URLEncoder.encode(password.toString(), UTF_8).replace("+", "%20");
            LockUri uri = LockUri.parse("redis://user:" + encoded + "@host:1");
            assertThat(uri.userInfo()).isEqualTo("user:" + password);
            assertThat(LockUri.parse("redis://a%3Ab:" + encoded + "@host").login())
                    .containsExactly("a:b", password.toString());
            assertThat(uri).hasToString("redis://host:1");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"secret/x", "x?secret", "secret#x", "x%secret"})
    void aPasswordThatNeedsEncodingIsRefusedWithoutBeingShown(String password) {
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        LockUri.parse("redis://user:" + password + "@host").userInfo())
                .withNoCause()
                .withMessageNotContaining("secret");
    }
}
