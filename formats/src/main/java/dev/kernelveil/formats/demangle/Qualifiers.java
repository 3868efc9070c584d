package dev.kernelveil.formats.demangle;

/** The cv-qualifiers of a type or a member function. */
record Qualifiers(boolean isConst, boolean isVolatile, boolean isRestrict) {
    static final Qualifiers NONE = new Qualifiers(false, false, false);

    static Qualifiers read(Cursor in) {
        boolean isRestrict = in.take('r');
        boolean isVolatile = in.take('V');
        return new Qualifiers(in.take('K'), isVolatile, isRestrict);
    }

    Qualifiers with(Qualifiers other) {
        return new Qualifiers(isConst || other.isConst, isVolatile || other.isVolatile, isRestrict || other.isRestrict);
    }

    /** Each keyword followed by a space. */
    String leading() {
        return spell("const ", "volatile ", "restrict ");
    }

    /** Each keyword preceded by a space. */
    String trailing() {
        return spell(" const", " volatile", " restrict");
    }

    private String spell(String constWord, String volatileWord, String restrictWord) {
        return (isConst ? constWord : "").concat(isVolatile ? volatileWord : "").concat(isRestrict ? restrictWord : "");
    }
}
