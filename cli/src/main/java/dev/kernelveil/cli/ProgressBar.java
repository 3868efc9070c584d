package dev.kernelveil.cli;

import dev.kernelveil.protect.Progress;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Appears on a terminal once a job has taken a while, and is gone when it ends. */
final class ProgressBar implements Progress, AutoCloseable {
    private static final long PATIENCE_NANOS = 700_000_000;
    private static final int WIDTH = 78;

    private final Terminal terminal;
    private final String task;
    private final boolean onScreen;
    private final long start = System.nanoTime();
    private me.tongfei.progressbar.@Nullable ProgressBar bar;

    ProgressBar(Terminal terminal, String task) {
        this.terminal = terminal;
        this.task = task;
        onScreen = terminal.errIsScreen();
    }

    @Override
    public void update(long doneBytes, long totalBytes) {
        if (bar == null && onScreen && System.nanoTime() - start > PATIENCE_NANOS) {
            bar = new ProgressBarBuilder()
                    .setTaskName(task)
                    .setInitialMax(totalBytes)
                    .setUnit(" MB", 1_000_000)
                    .setStyle(ProgressBarStyle.ASCII)
                    .setUpdateIntervalMillis(100)
                    .setConsumer(new DelegatingProgressBarConsumer(this::draw, WIDTH))
                    .build();
        }
        if (bar != null) {
            bar.stepTo(doneBytes);
        }
    }

    private void draw(String line) {
        terminal.err().print("\r" + line);
        terminal.err().flush();
    }

    @Override
    public void close() {
        if (bar != null) {
            bar.close();
            draw(" ".repeat(WIDTH) + "\r");
        }
    }
}
