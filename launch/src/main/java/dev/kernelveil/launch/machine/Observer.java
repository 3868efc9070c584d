package dev.kernelveil.launch.machine;

/** Watches a run that goes one instruction at a time. It may change registers and memory. */
public interface Observer {
    /** The thread is about to execute the instruction at its step. */
    void before(Scheduler scheduler, int thread);

    /** The launch has run to its end. */
    void finish();

    /** The thread has failed at its step, and the run will end. */
    void failed(Scheduler scheduler, int thread, String message);
}
