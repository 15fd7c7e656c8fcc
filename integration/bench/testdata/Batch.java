import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;

/** Inserts rows into items and then updates them, and prints how long that took. */
public class Batch {
    public static void main(String[] args) throws Exception {
        int rows = Integer.parseInt(args[1]);
        try (Connection c = DriverManager.getConnection(args[0])) {
            c.setAutoCommit(false);
            long start = System.nanoTime();
            PreparedStatement insert = c.prepareStatement("INSERT INTO items (id, name, price) VALUES (?, ?, ?)");
            for (int id = 0; id < rows; id++) {
                insert.setLong(1, id);
                insert.setString(2, "item " + id);
                insert.setBigDecimal(3, BigDecimal.valueOf(id, 2));
                insert.addBatch();
            }
            insert.executeBatch();
            c.commit();
            PreparedStatement update = c.prepareStatement("UPDATE items SET price = price + 1 WHERE id = ?");
            for (int id = 0; id < rows; id++) {
                update.setLong(1, id);
                update.addBatch();
            }
            update.executeBatch();
            c.commit();
            System.out.println((System.nanoTime() - start) / 1e9 + " seconds");
        }
    }
}
