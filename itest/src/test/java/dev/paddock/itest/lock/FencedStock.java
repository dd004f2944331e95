package dev.paddock.itest.lock;

import dev.paddock.lock.Lease;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.function.IntUnaryOperator;

/** The example of the fencing page. */
final class FencedStock {
    private FencedStock() {}

    // doc: start
    /** Returns false if a later holder has touched the row. */
    static boolean change(Connection db, long id, Lease lease, IntUnaryOperator change) throws SQLException {
        long token = lease.fencingToken();
        try (PreparedStatement fence = db.prepareStatement("UPDATE stock SET fence = ? WHERE id = ? AND fence < ?");
                PreparedStatement read = db.prepareStatement("SELECT quantity FROM stock WHERE id = ?");
                PreparedStatement write =
                        db.prepareStatement("UPDATE stock SET quantity = ? WHERE id = ? AND fence = ?")) {
            fence.setLong(1, token);
            fence.setLong(2, id);
            fence.setLong(3, token);
            fence.executeUpdate(); // From here on, no earlier holder can write the row.

            read.setLong(1, id);
            try (ResultSet row = read.executeQuery()) {
                row.next();
                write.setInt(1, change.applyAsInt(row.getInt(1)));
            }
            write.setLong(2, id);
            write.setLong(3, token);
            return write.executeUpdate() == 1;
        }
    }
    // doc: end
}
