package dev.paddock.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class EnvelopeTest {
    private final Random random = new Random(4);

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    @Test
    void aValueOpensOnlyInItsGeneration() {
        for (int i = 0; i < 2000; i++) {
            byte[] generation = bytes(25);
            byte[] data = bytes(random.nextInt(50));
            long format = random.nextLong();
            int micros = random.nextInt(Integer.MAX_VALUE);
            boolean absent = random.nextBoolean();
            int freshUntil = random.nextInt();
            byte[] body = Entry.body(format, micros * 1000L, absent, data);
            byte[] raw = ByteBuffer.allocate(36 + body.length)
                    .put(Envelope.VERSION)
                    .put(bytes(1))
                    .put(generation, 1, 8)
                    .put(bytes(16))
                    .putDouble(freshUntil)
                    .putShort((short) 0)
                    .put(body)
                    .array();

            Entry entry = Envelope.open(raw, generation, millis -> (long) millis);

            assertThat(List.of(entry.format(), entry.loadNanos(), entry.freshUntil))
                    .containsExactly(format, micros * 1000L, (long) freshUntil);
            assertThat(entry.isAbsence()).isEqualTo(absent);
            assertThat(Arrays.copyOfRange(raw, entry.bodyOffset + Entry.DATA_OFFSET, raw.length))
                    .isEqualTo(data);
            generation[1 + random.nextInt(8)] ^= (byte) (1 + random.nextInt(255));
            assertThat(Envelope.open(raw, generation, millis -> 0)).isSameAs(Entry.MISSING);
        }
    }

    @Test
    void randomBytesAreNeverAValue() {
        for (int i = 0; i < 20_000; i++) {
            byte[] raw = bytes(random.nextInt(80));
            if (raw.length > 35 && random.nextBoolean()) {
                raw[0] = Envelope.VERSION;
                raw[34] = 0;
                raw[35] = 0;
            }
            assertThat(Envelope.open(raw, bytes(25), millis -> 0)).isIn(Entry.MISSING, Entry.JUNK);
            assertThat(Envelope.isCurrent(raw, bytes(16))).isFalse();
        }
    }
}
