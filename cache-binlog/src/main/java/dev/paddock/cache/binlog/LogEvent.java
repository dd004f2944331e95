package dev.paddock.cache.binlog;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.nio.ByteBuffer;

/**
 * One event as it came off the connection. The header is read here because the connector gives one name to every type
 * that it does not know.
 *
 * @param end where the next event starts in the file, or 0 if this one does not say
 * @param body a view of the packet, without the checksum
 * @param cutShort whether the event was too large to keep whole
 */
record LogEvent(int type, long seconds, long end, ByteBuffer body, boolean cutShort) {
    static final int QUERY = 2;
    static final int ROTATE = 4;
    static final int FORMAT = 15;
    static final int XID = 16;
    static final int LOAD_DATA = 18;
    static final int TABLE_MAP = 19;
    static final int INSERT_V1 = 23;
    static final int UPDATE_V1 = 24;
    static final int DELETE_V1 = 25;
    static final int HEARTBEAT = 27;
    static final int INSERT = 30;
    static final int UPDATE = 31;
    static final int DELETE = 32;
    static final int GTID = 33;
    static final int ANONYMOUS_GTID = 34;
    static final int XA_PREPARE = 38;
    static final int PARTIAL_UPDATE = 39;
    static final int COMPRESSED_TRANSACTION = 40;
    static final int HEARTBEAT_V2 = 41;
    static final int TAGGED_GTID = 42;
    static final int MARIADB_GTID = 162;
    static final int COMPRESSED_QUERY = 165;

    private static final int BODY = 20;
    private static final int ARTIFICIAL = 0x20;
    private static final int CHECKSUM_BYTES = 4;

    static LogEvent of(byte[] packet, boolean checksummed) {
        ByteBuffer bytes = ByteBuffer.wrap(packet).order(LITTLE_ENDIAN);
        int type = packet[5] & 0xFF;
        boolean inFile = (bytes.getShort(18) & ARTIFICIAL) == 0 && type != HEARTBEAT && type != HEARTBEAT_V2;
        int trailer = checksummed && type != FORMAT ? CHECKSUM_BYTES : 0;
        return new LogEvent(
                type,
                Integer.toUnsignedLong(bytes.getInt(1)),
                inFile ? Integer.toUnsignedLong(bytes.getInt(14)) : 0,
                bytes.slice(BODY, packet.length - BODY - trailer).order(LITTLE_ENDIAN),
                packet.length == Connection.CUT_SHORT);
    }

    /** For a FORMAT event: whether the events after it end in a checksum. */
    boolean announcesChecksums() {
        return body.get(body.limit() - CHECKSUM_BYTES - 1) != 0;
    }

    /** Whether this type is known to change no row: bookkeeping, or the context of a statement that follows. */
    boolean isInert() {
        return switch (type) {
            case 3, HEARTBEAT, HEARTBEAT_V2, 28 -> true; // server stopped; heartbeats; marked as ignorable
            case 5, 9, 11, 13, 14, 17 -> true; // variables, random seeds and file contents for a statement
            case 29, 160 -> true; // the statement behind the rows, as a comment
            case 35, 36, 37, 161, 163, 164 -> true; // lists of GTIDs, group membership, recovery, encryption
            default -> false;
        };
    }

    /** Whether this is a rows event in a form that is not decoded. */
    boolean hasOpaqueRows() {
        return type == PARTIAL_UPDATE || (type >= 166 && type <= 171); // MariaDB's compressed rows
    }

    /** For a TABLE_MAP or a rows event: the number that links the two. */
    long tableId() {
        return body.getLong(0) & 0xFFFF_FFFF_FFFFL;
    }

    ByteArrayInputStream stream() {
        return new ByteArrayInputStream(
                new java.io.ByteArrayInputStream(body.array(), body.arrayOffset(), body.limit()));
    }
}
