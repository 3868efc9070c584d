package dev.kernelveil.cli;

import dev.kernelveil.formats.Bytes;
import dev.kernelveil.formats.fatbin.Codec;
import dev.kernelveil.formats.scan.Scanner;
import java.util.List;
import java.util.Set;

/** Uses the core that is idle while the arguments are parsed to get the scanner compiled and the codecs loaded. */
final class WarmUp implements Runnable {
    private static final Set<String> SHORT_COMMANDS = Set.of("list", "extract", "audit");
    private static final int ENOUGH_TO_COMPILE = 2 << 20;

    private WarmUp() {}

    static void startFor(String[] arguments) {
        if (arguments.length > 1 && SHORT_COMMANDS.contains(arguments[0])) {
            Thread thread = new Thread(new WarmUp());
            thread.setDaemon(true);
            thread.start();
        }
    }

    @Override
    public void run() {
        new Scanner(List.of()).scan("", Bytes.offHeap(ENOUGH_TO_COMPILE));
        for (Codec codec : Codec.values()) {
            codec.decompress(codec.compress(Bytes.zeros(1), Codec.Effort.FAST), 1);
        }
    }
}
