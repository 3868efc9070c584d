package dev.kernelveil.protect;

/** Hears how far a long job has come. It is called on the thread that started the job. */
public interface Progress {
    Progress NONE = (_, _) -> {};

    void update(long doneBytes, long totalBytes);
}
