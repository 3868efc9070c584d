package dev.kernelveil.licensing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;

/** The two databases. PostgreSQL is installed and started on first use, and ends with the tests' JVM. */
public enum Backend {
    SQLITE,
    POSTGRESQL;

    static final String PASSWORD = "p@ss/w+rd:%?";
    private static final AtomicInteger STORES = new AtomicInteger();
    private static Process postgres;
    private static int port;

    /** Where an empty store can be made. */
    public String fresh(Path folder) {
        String name = "store" + STORES.incrementAndGet();
        if (this == SQLITE) {
            return folder.resolve(name + ".db").toString();
        }
        execute("CREATE SCHEMA " + name);
        return "postgresql://kv:" + URLEncoder.encode(PASSWORD, UTF_8) + "@" + place() + "?currentSchema=" + name;
    }

    static void execute(String statement) {
        try (var connection = DriverManager.getConnection("jdbc:postgresql://" + place(), "kv", PASSWORD);
                var sql = connection.createStatement()) {
            sql.execute(statement);
        } catch (SQLException e) {
            throw new AssertionError(e);
        }
    }

    static synchronized String place() {
        assumeFalse(Boolean.getBoolean("kernelveil.jdkOnly"), "this needs PostgreSQL");
        try {
            if (postgres == null) {
                try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                    port = free.getLocalPort();
                }
                Path script = Path.of(System.getProperty("kernelveil.root"), "licensing/src/test/postgres");
                postgres = new ProcessBuilder(script.toString(), String.valueOf(port), PASSWORD)
                        .redirectError(ProcessBuilder.Redirect.INHERIT)
                        .start();
                assertThat(postgres.inputReader().readLine()).isEqualTo("ready");
            }
            return "127.0.0.1:" + port + "/postgres";
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
