package dev.kernelveil.licensing.sql;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.Draft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.ToLongFunction;

/** A backup is itself a SQLite store, whichever database it came from, and it can be restored into either. */
public final class Backup {
    /** Each after those that it refers to. Settings stay behind, so that no restore revives an old admin token. */
    static final List<String> TABLES =
            List.of("products", "customers", "licences", "seats", "events", "copies", "grants");

    /** The column that a database fills in as rows arrive. */
    private static final String SERIAL = "number";

    private static final int BATCH = 1000;

    private Backup() {}

    /** Writes one moment of a store that may be in use, and returns the number of rows. */
    public static long write(Database store, Path file) {
        // The file might be a store in use, and an old journal beside it would damage its replacement.
        if (Files.exists(file)) {
            throw new BadInputException(file + ": exists already; a backup never replaces a file");
        }
        return withDraft(file, file.toAbsolutePath().resolveSibling(""), draft -> {
            long rows;
            try (Database copy = Database.open(draft.toString())) {
                rows = copy(store, copy);
            }
            try {
                Files.move(draft, file);
                return rows;
            } catch (IOException e) {
                throw BadInputException.cannot("write", file, e);
            }
        });
    }

    /** Fills an empty store, whole or not at all, and returns the number of rows. */
    public static long restore(Path file, Database store) {
        // An older backup is migrated, which must not change the file itself.
        return withDraft(file, Path.of(System.getProperty("java.io.tmpdir")), draft -> {
            try {
                Files.copy(file, draft, StandardCopyOption.REPLACE_EXISTING);
            } catch (IOException e) {
                throw BadInputException.cannot("read", file, e);
            }
            if (!isWhole(draft)) {
                throw new BadInputException(file + ": not a backup of a kernelveil store, or damaged");
            }
            try (Database backup = Database.open(draft.toString())) {
                return copy(backup, store);
            } catch (BadInputException e) {
                throw new BadInputException(
                        String.valueOf(e.getMessage()).replace(draft.toString(), file.toString()), e);
            }
        });
    }

    private static boolean isWhole(Path file) {
        try (Database backup = new Sqlite(file)) {
            return backup.read(sql -> Migrations.version(sql) > 0
                    && sql.list("PRAGMA integrity_check", row -> row.getString(1))
                            .equals(List.of("ok")));
        } catch (BadInputException _) {
            return false;
        }
    }

    private static long withDraft(Path file, Path parent, ToLongFunction<Path> work) {
        try (Draft draft = Draft.in(parent)) {
            return work.applyAsLong(draft.path());
        } catch (IOException e) {
            throw BadInputException.cannot("write", file, e);
        }
    }

    private static long copy(Database source, Database target) {
        return source.snapshot(from -> target.write(to -> {
            long rows = 0;
            for (String table : TABLES) {
                if (to.number("SELECT count(*) FROM " + table) > 0) {
                    throw new BadInputException(target + ": holds " + table + " already; restore into an empty store");
                }
                rows += copy(table, from, to);
            }
            return rows;
        }));
    }

    private static long copy(String table, Sql from, Sql to) throws SQLException {
        List<String> columns = new ArrayList<>();
        from.each("SELECT * FROM " + table + " LIMIT 1", row -> {
            ResultSetMetaData names = row.getMetaData();
            for (int i = 1; i <= names.getColumnCount(); i++) {
                columns.add(names.getColumnName(i));
            }
        });
        if (columns.isEmpty()) {
            return 0;
        }
        String order = columns.remove(SERIAL) ? " ORDER BY " + SERIAL : "";
        String names = String.join(", ", columns);
        PreparedStatement insert = to.prepare("INSERT INTO " + table + " (" + names + ") VALUES ("
                + String.join(", ", Collections.nCopies(columns.size(), "?")) + ")");
        long[] rows = {0};
        from.each("SELECT " + names + " FROM " + table + order, row -> {
            for (int i = 1; i <= columns.size(); i++) {
                insert.setObject(i, row.getObject(i));
            }
            insert.addBatch();
            if (++rows[0] % BATCH == 0) {
                insert.executeBatch();
            }
        });
        insert.executeBatch();
        return rows[0];
    }
}
