package dev.paddock.cache.binlog;

import static java.util.Map.entry;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Map;

/** Decodes a column's bytes into the text that the server would give a client. */
final class ColumnText {
    /**
     * Java's names for the server's character sets. Each either agrees with the server on a character or rejects it.
     * Sets in which the two disagree somewhere are left out, and are read only where they are ASCII.
     */
    static final Map<String, String> JAVA_NAMES = Map.ofEntries(
            entry("utf8mb4", "UTF-8"),
            entry("utf8mb3", "UTF-8"),
            entry("utf8", "UTF-8"),
            entry("ucs2", "UTF-16BE"),
            entry("utf16", "UTF-16BE"),
            entry("utf16le", "UTF-16LE"),
            entry("utf32", "UTF-32BE"),
            entry("latin1", "windows-1252"),
            entry("latin2", "ISO-8859-2"),
            entry("latin5", "ISO-8859-9"),
            entry("latin7", "ISO-8859-13"),
            entry("cp1250", "windows-1250"),
            entry("cp1251", "windows-1251"),
            entry("cp1256", "windows-1256"),
            entry("cp1257", "windows-1257"),
            entry("cp850", "IBM850"),
            entry("cp852", "IBM852"),
            entry("koi8r", "KOI8-R"),
            entry("gb2312", "GB2312"),
            entry("gbk", "x-mswin-936"),
            entry("cp932", "windows-31j"),
            entry("euckr", "x-windows-949"));

    private ColumnText() {}

    /** Returns a String, or a {@link Cell.Unusable}. */
    static Object decode(byte[] bytes, String charset) {
        // swe7 has letters in place of some of ASCII's signs.
        if (!charset.isEmpty() && !charset.equals("swe7")) {
            try {
                return Charset.forName(JAVA_NAMES.getOrDefault(charset, "US-ASCII"))
                        .newDecoder()
                        .decode(ByteBuffer.wrap(bytes))
                        .toString();
            } catch (CharacterCodingException ignored) {
                // Reported below.
            }
        }
        return new Cell.Unusable("has text that cannot be decoded for certain from the character set '" + charset
                + "': convert the column to utf8mb4");
    }
}
