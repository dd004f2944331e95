package dev.paddock.cache.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.paddock.cache.binlog.TableLayout.Operation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decodes the rows of the mapped tables. Those of other tables are passed over unread. */
final class RowEvents {
    private static final int MAX_REMEMBERED = 2_000;
    private static final int ID_AND_FLAGS = 8;

    private final Set<TableName> mapped;
    private final Map<String, String> charsets;
    private final boolean mariaDb;
    private final Map<Long, Table> tables = new HashMap<>();

    /** A table has either a layout, or an answer that holds for all its rows. */
    private record Table(
            ByteBuffer description,
            List<TableName> name,
            @Nullable TableLayout layout,
            ChangeEvent answer) {}

    RowEvents(Set<TableName> mapped, Map<String, String> charsets, boolean mariaDb) {
        this.mapped = mapped;
        this.charsets = charsets;
        this.mariaDb = mariaDb;
    }

    /** Takes a TABLE_MAP event. Each statement repeats it, mostly unchanged. */
    void describe(LogEvent event) throws IOException {
        Table known = tables.get(event.tableId());
        if (known != null && known.description.equals(event.body())) {
            return;
        }
        tables.remove(event.tableId());
        ByteArrayInputStream in = event.stream();
        in.skipNBytes(ID_AND_FLAGS);
        String database = in.readLengthEncodedString();
        in.skipNBytes(1);
        List<TableName> name = List.of(new TableName(database, in.readLengthEncodedString()));
        TableLayout layout = null;
        ChangeEvent answer = ChangeEvent.NOTHING;
        if (mapped.containsAll(name)) {
            try {
                layout = new TableLayout(
                        new TableMapEventDataDeserializer().deserialize(event.stream()), charsets, mariaDb);
            } catch (IOException e) {
                answer = unreadable(name, e.getMessage());
            } catch (RuntimeException e) {
                answer = unreadable(name, "it has a column of an unknown type");
            }
        }
        tables.put(event.tableId(), new Table(event.body(), name, layout, answer));
    }

    /** Takes a rows event. */
    ChangeEvent read(LogEvent event) {
        Table table = tables.get(event.tableId());
        if (table == null) {
            return ChangeEvent.of(Reach.everything("rows of an unknown table"));
        }
        TableLayout layout = table.layout;
        if (layout == null) {
            return table.answer;
        }
        if (event.cutShort() || event.hasOpaqueRows()) {
            return unreadable(table.name, event.cutShort() ? "it is 16 MiB or more" : "it is compressed or partial");
        }
        try {
            ByteArrayInputStream in = event.stream();
            in.skipNBytes(ID_AND_FLAGS);
            if (event.type() >= LogEvent.INSERT) {
                in.skipNBytes(in.readInteger(2) - 2); // Extra data, whose length counts itself.
            }
            Operation operation = switch (event.type()) {
                case LogEvent.INSERT, LogEvent.INSERT_V1 -> Operation.INSERT;
                case LogEvent.DELETE, LogEvent.DELETE_V1 -> Operation.DELETE;
                default -> Operation.UPDATE;
            };
            return ChangeEvent.of(table.name, layout.read(in, operation));
        } catch (IOException | RuntimeException e) {
            return unreadable(table.name, e.toString());
        }
    }

    /** Bounds the memory. No description is needed after its transaction. */
    void endTransaction() {
        if (tables.size() > MAX_REMEMBERED) {
            tables.clear();
        }
    }

    private static ChangeEvent unreadable(List<TableName> name, @Nullable String why) {
        return ChangeEvent.of(Reach.tables(name, "an unreadable change of " + name.get(0) + " (" + why + ")"));
    }
}
