package dev.kernelveil.audit;

import dev.kernelveil.formats.archive.Place;
import java.util.List;

/** What one rule has to say about one file. It always has evidence. */
public record Finding(Rule.About rule, Severity severity, Place place, String message, List<Evidence> evidence) {}
