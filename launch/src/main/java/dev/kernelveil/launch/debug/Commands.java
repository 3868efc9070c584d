package dev.kernelveil.launch.debug;

import dev.kernelveil.formats.BadInputException;
import dev.kernelveil.formats.text.Display;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;

/** Where a debugger's commands come from. */
public final class Commands {
    private final BufferedReader lines;
    private final PrintWriter out;
    private final @Nullable String script;
    private int line;

    /**
     * Reads commands as the debugger asks for them.
     *
     * @param script its name, or null if a person is typing
     */
    public Commands(BufferedReader lines, PrintWriter out, @Nullable String script) {
        this.lines = lines;
        this.out = out;
        this.script = script;
    }

    /** Null when there are no more. */
    @Nullable
    String next() {
        if (script == null) {
            out.print("(kernelveil) ");
            out.flush();
        }
        try {
            line++;
            return lines.readLine();
        } catch (IOException e) {
            throw new BadInputException("cannot read the debugger's commands: " + e.getMessage(), e);
        }
    }

    /** A person tries again; a script that went on would mislead. */
    void refuse(String reason) {
        if (script != null) {
            throw new BadInputException(script + ":" + line + ": " + reason);
        }
        out.println(Display.printable(reason));
    }
}
