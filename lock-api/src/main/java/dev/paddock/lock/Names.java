package dev.paddock.lock;

import java.util.Objects;

/** Checks lock names and shows them in messages. */
final class Names {
    private Names() {}

    static String check(String name) {
        Objects.requireNonNull(name, "The lock name is null: give a name such as \"order:42\"");
        if (name.isEmpty()) {
            throw new IllegalArgumentException("The lock name is empty: give a name such as \"order:42\"");
        }
        int bytes = 0;
        for (int i = 0; i < name.length(); ) {
            int c = name.codePointAt(i);
            if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
                throw new IllegalArgumentException(
                        "The lock name has half a surrogate pair at index " + i + ": give well-formed text");
            }
            bytes += c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
            if (bytes > LockService.MAX_NAME_BYTES) {
                throw new IllegalArgumentException("The lock name is too long (" + name.length()
                        + " characters): shorten or hash it to at most " + LockService.MAX_NAME_BYTES
                        + " bytes of UTF-8");
            }
            i += Character.charCount(c);
        }
        return name;
    }

    /** The name as the subject of a message, with nothing in it that could start a new log line. */
    static String subject(String name) {
        StringBuilder text = new StringBuilder("Lock '");
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (Character.isISOControl(c) || c == 0x2028 || c == 0x2029) {
                text.append(String.format("\\u%04x", (int) c));
            } else {
                text.append(c);
            }
        }
        return text.append('\'').toString();
    }
}
