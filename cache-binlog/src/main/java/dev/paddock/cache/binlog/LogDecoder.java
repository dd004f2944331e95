package dev.paddock.cache.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.QueryEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.QueryEventDataDeserializer;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns the log's events into invalidations, and finds the places between transactions.
 *
 * <p>A transaction opens with a GTID event. It is either one statement, or runs until XID, COMMIT, ROLLBACK or
 * XA PREPARE. An event that is not known to be harmless, and cannot be decoded, clears every cache.
 *
 * <p>An XA transaction logs its rows when it is prepared, and commits at any later time. Its keys are kept and
 * invalidated again then; if they are not at hand, the commit clears every cache.
 */
final class LogDecoder {
    private static final int MAX_PREPARED = 256;
    private static final int MAX_PREPARED_KEYS = 1_000;
    private static final int MARIADB_GTID_FLAGS = 12;
    private static final int MARIADB_SINGLE_STATEMENT = 0x01;
    private static final int MARIADB_XA = 0x40;

    private enum State {
        BETWEEN,
        STATEMENT,
        TRANSACTION
    }

    private final ChangeInvalidator changes;
    private final RowEvents rows;
    private final Map<String, Invalidations> prepared = new LinkedHashMap<>();
    private State state = State.BETWEEN;
    private Position position;
    private boolean opened;
    private boolean checksummed;
    private @Nullable MySqlGtid gtid;
    /** The invalidations of the current XA transaction, while they are few. */
    private @Nullable Invalidations xa;

    /** The log no longer holds the place that was asked for. */
    static final class PositionLostException extends IOException {
        private static final long serialVersionUID = 1L;

        PositionLostException(@Nullable String why) {
            super(why);
        }
    }

    LogDecoder(ChangeInvalidator changes, RowEvents rows, Position start) {
        this.changes = changes;
        this.rows = rows;
        this.position = start;
    }

    void decode(byte[] packet, Batch into) throws PositionLostException {
        LogEvent event = LogEvent.of(packet, checksummed);
        if (event.type() == LogEvent.ROTATE) {
            rotate(event);
            return;
        }
        if (event.type() == LogEvent.FORMAT) {
            beginFile(event);
        }
        if (event.end() > position.offset()) {
            position = position.at(event.end());
        }
        try {
            interpret(event, into);
        } catch (IOException | RuntimeException e) {
            add(ChangeEvent.of(Reach.everything("an unreadable event of type " + event.type())), into);
        }
        if (state == State.BETWEEN && position.fileCreated() != 0) {
            into.boundary = position;
            rows.endTransaction();
        }
    }

    private void rotate(LogEvent event) {
        String file = UTF_8.decode(event.body().slice(Long.BYTES, event.body().limit() - Long.BYTES))
                .toString();
        // The stream opens with a rotation to the place that was asked for, which says nothing new.
        if (opened) {
            position = new Position(file, 0, event.body().getLong(0));
        }
    }

    private void beginFile(LogEvent event) throws PositionLostException {
        if (position.fileCreated() != 0 && position.fileCreated() != event.seconds()) {
            throw new PositionLostException("The log was reset: " + position.file() + " is a new file");
        }
        position = new Position(position.file(), event.seconds(), position.offset());
        checksummed = event.announcesChecksums();
        state = State.BETWEEN;
        opened = true;
    }

    private void interpret(LogEvent event, Batch into) throws IOException {
        switch (event.type()) {
            case LogEvent.FORMAT -> {}
            case LogEvent.GTID, LogEvent.ANONYMOUS_GTID, LogEvent.TAGGED_GTID -> {
                begin(State.STATEMENT, false);
                if (event.type() == LogEvent.GTID) {
                    gtid = new GtidEventDataDeserializer()
                            .deserialize(event.stream())
                            .getMySqlGtid();
                }
            }
            case LogEvent.MARIADB_GTID -> {
                int flags = event.body().get(MARIADB_GTID_FLAGS);
                boolean single = (flags & MARIADB_SINGLE_STATEMENT) != 0;
                begin(single ? State.STATEMENT : State.TRANSACTION, (flags & MARIADB_XA) != 0);
            }
            case LogEvent.XID, LogEvent.XA_PREPARE -> state = State.BETWEEN;
            case LogEvent.TABLE_MAP -> rows.describe(event);
            case LogEvent.INSERT,
                    LogEvent.UPDATE,
                    LogEvent.DELETE,
                    LogEvent.INSERT_V1,
                    LogEvent.UPDATE_V1,
                    LogEvent.DELETE_V1 -> addRows(event, into);
            case LogEvent.QUERY -> {
                if (event.cutShort()) {
                    opaqueStatement("a statement of 16 MiB or more", into);
                } else {
                    query(new QueryEventDataDeserializer().deserialize(event.stream()), into);
                }
            }
            case LogEvent.LOAD_DATA -> opaqueStatement("a LOAD DATA that was logged as a statement", into);
            case LogEvent.COMPRESSED_QUERY -> opaqueStatement("a compressed statement", into);
            case LogEvent.COMPRESSED_TRANSACTION -> opaqueStatement("a compressed transaction", into);
            default -> {
                if (event.hasOpaqueRows()) {
                    addRows(event, into);
                } else if (!event.isInert()) {
                    add(ChangeEvent.of(Reach.everything("an event of the unknown type " + event.type())), into);
                }
            }
        }
    }

    private void begin(State kind, boolean isXa) {
        state = kind;
        gtid = null;
        xa = isXa ? changes.newInvalidations() : null;
    }

    private void query(QueryEventData query, Batch into) {
        String sql = query.getSql();
        if (sql.equals("BEGIN") || sql.startsWith("XA START ")) {
            state = State.TRANSACTION;
            xa = sql.equals("BEGIN") ? null : changes.newInvalidations();
        } else if (sql.equals("COMMIT") || sql.equals("ROLLBACK")) {
            state = State.BETWEEN;
        } else {
            if (sql.startsWith("XA ")) {
                xaStep(sql.split(" ", 3), into);
            } else {
                add(ChangeEvent.of(Reach.statement(query.getDatabase(), sql)), into);
            }
            // MySQL logs CREATE TABLE ... SELECT as this, followed by the rows.
            if (sql.startsWith("CREATE TABLE") && sql.endsWith("START TRANSACTION")) {
                state = State.TRANSACTION;
            }
            endStatement();
        }
    }

    /** Takes "XA", a verb and the transaction's id. */
    private void xaStep(String[] words, Batch into) {
        Invalidations kept = prepared.remove(words[2]);
        if (words[1].equals("END") && xa != null) {
            prepared.put(words[2], xa);
            if (prepared.size() > MAX_PREPARED) {
                prepared.remove(prepared.keySet().iterator().next());
            }
        } else if (words[1].equals("COMMIT")) {
            if (kept == null) {
                add(ChangeEvent.of(Reach.everything("the commit of an XA transaction whose keys were not kept")), into);
            } else {
                into.invalidations.addAll(kept);
                noteChange(into);
            }
        }
    }

    private void opaqueStatement(String what, Batch into) {
        add(ChangeEvent.of(Reach.everything(what)), into);
        endStatement();
    }

    private void endStatement() {
        if (state == State.STATEMENT) {
            state = State.BETWEEN;
        }
    }

    private void addRows(LogEvent event, Batch into) {
        ChangeEvent change = rows.read(event);
        if (!change.equals(ChangeEvent.NOTHING)) {
            into.rows += change.rows.size();
            into.bytes += event.body().limit();
            add(change, into);
        }
    }

    private void add(ChangeEvent change, Batch into) {
        changes.collect(change, into.invalidations);
        noteChange(into);
        if (xa != null) {
            changes.collect(change, xa);
            if (xa.size() > MAX_PREPARED_KEYS) {
                xa = null;
            }
        }
    }

    private void noteChange(Batch into) {
        into.lastChange = position;
        if (gtid == null) {
            into.anonymous = true;
        } else {
            into.gtids.addGtid(gtid);
        }
    }
}
