package dev.kernelveil.formats.host;

/** The sections that an edited program can gain, in the order in which they are added. */
public enum Part {
    NAMES(".kernelveil.names", ".kvnames"),
    LABEL(".kernelveil.label", ".kvlabel"),
    MANIFEST(".kernelveil.manifest", ".kvmanif"),
    FATBINS(".nv_fatbin", ".nv_fatb"),
    INDEX(".kernelveil.index", ".kvindex"),
    SEALED(".kernelveil.sealed", ".kvseal"),
    LOADER(".kernelveil.loader", ".kvload"),
    IMAGES(".kernelveil.images", ".kvimage"),
    /** Not added, but what is left of the sections that held fatbins. Under their old names NVIDIA's tools would fail. */
    IN_PLACE(".kernelveil.in_place", ".kvplace");

    private final String elfName;
    private final String peName;

    Part(String elfName, String peName) {
        this.elfName = elfName;
        this.peName = peName;
    }

    public String elfName() {
        return elfName;
    }

    public String peName() {
        return peName;
    }
}
