package dev.kernelveil.protect.image;

/** One protection, applied to each image of a module. A pass records its edits, and the image is written once. */
interface Pass {
    void apply(OpenImage.OfCubin cubin);

    void apply(OpenImage.OfPtx ptx);
}
