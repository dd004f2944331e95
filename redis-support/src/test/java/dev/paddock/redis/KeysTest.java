package dev.paddock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.cluster.SlotHash;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class KeysTest {
    @Test
    void tagsArePinnedAndSpreadEvenly() {
        assertThat(String.join("", Keys.TAGS))
                .isEqualTo("{10}{113}{21}{3}{61}{72}{50}{43}{11}{112}{20}{2}{60}{73}{51}{42}"
                        + "{12}{111}{23}{1}{63}{70}{52}{41}{13}{110}{22}{0}{62}{71}{53}{40}");
        for (int i = 0; i < Keys.TAGS.size(); i++) {
            assertThat(SlotHash.getSlot("a:" + Keys.TAGS.get(i) + ":{b}") / 512).isEqualTo(i);
        }
        assertThat(Keys.tagIndex(Keys.bytes("123456789"))).isEqualTo(0xCBF43926L % 32);
    }

    @Test
    void escapingIsPinned() {
        assertThat(Keys.escape("é😀-a_1.b")).isEqualTo("é😀-a_1.b");
        assertThat(Keys.escape("%:{}*?[]\\ \n\ud800")).isEqualTo("%25%3A%7B%7D%2A%3F%5B%5D%5C%20%0A%uD800");
    }

    @Test
    void escapedTextSurvivesUtf8AndCanBeReadBack() {
        String alphabet = "%:{}*?[]\\ \n\0u25A3é\ud83d\ude00";
        Pattern escape = Pattern.compile("%(?:u(....)|(..))");
        Random random = new Random(1);
        for (int i = 0; i < 5_000; i++) {
            StringBuilder text = new StringBuilder();
            random.ints(random.nextInt(8), 0, alphabet.length()).forEach(at -> text.append(alphabet.charAt(at)));
            String stored = new String(Keys.bytes(Keys.escape(text.toString())), StandardCharsets.UTF_8);
            assertThat(stored).doesNotContainPattern("[:{}*?\\[\\]\\\\\\s]");
            assertThat(escape.matcher(stored)
                            .replaceAll(found -> Matcher.quoteReplacement(String.valueOf(
                                    (char) Integer.parseInt(found.group(found.group(1) != null ? 1 : 2), 16)))))
                    .isEqualTo(text.toString());
        }
    }
}
