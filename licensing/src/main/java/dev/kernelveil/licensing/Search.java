package dev.kernelveil.licensing;

/** Narrows a list. An empty part matches everything; {@code text} may stand anywhere in a name or an id. */
public record Search(String text, String product, String customer, String licence) {
    public static final Search ALL = new Search("", "", "", "");

    public static Search ofCustomer(String customer) {
        return new Search("", "", customer, "");
    }

    Where where(String licenceColumn) {
        return new Where()
                .unlessEmpty("product = ?", product)
                .unlessEmpty("customer = ?", customer)
                .unlessEmpty(licenceColumn + " = ?", licence);
    }
}
