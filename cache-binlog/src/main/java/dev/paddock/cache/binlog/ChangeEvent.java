package dev.paddock.cache.binlog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one message says has changed, for {@link ChangeInvalidator#accept}. */
public final class ChangeEvent {
    static final ChangeEvent NOTHING = new ChangeEvent(List.of(), List.of(), Reach.NONE);

    /** The spellings of the rows' table. */
    final List<TableName> table;

    final List<RowChange> rows;
    /** The tables whose rows changed in unknown ways. */
    final Reach reach;

    /** An insert has no row before it, and a delete none after. */
    record RowChange(@Nullable Row before, @Nullable Row after) {}

    private ChangeEvent(List<TableName> table, List<RowChange> rows, Reach reach) {
        this.table = table;
        this.rows = rows;
        this.reach = reach;
    }

    static ChangeEvent of(List<TableName> table, List<RowChange> rows) {
        return new ChangeEvent(table, rows, Reach.NONE);
    }

    static ChangeEvent of(Reach reach) {
        return new ChangeEvent(List.of(), List.of(), reach);
    }

    /** Describes the event, without any row's values. */
    @Override
    public String toString() {
        return rows.isEmpty() ? reach.cause() : rows.size() + " changed in " + table.get(0);
    }
}
