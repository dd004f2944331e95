package dev.paddock.cache.binlog;

import java.util.Map;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads the JSON of one kind of message within limits, and words its refusals. */
record JsonMessage(String kind) {
    static final int MAX_LENGTH = 16 << 20;
    static final int MAX_DEPTH = 32;
    static final int MAX_TOKENS = 2_000_000;

    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .maxTokenCount(MAX_TOKENS)
                            .build())
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    JsonNode read(String message) {
        return read(
                message.length(), () -> JSON.readTree(message.startsWith("\uFEFF") ? message.substring(1) : message));
    }

    JsonNode read(byte[] message) {
        return read(message.length, () -> JSON.readTree(message));
    }

    private JsonNode read(int length, Supplier<JsonNode> parser) {
        if (length > MAX_LENGTH) {
            throw refuse("is too large: its length is " + length + ", and the limit is " + MAX_LENGTH);
        }
        JsonNode root;
        try {
            root = parser.get();
        } catch (StreamConstraintsException e) {
            throw new MalformedMessageException(subject("is too large or too deep: " + e.getOriginalMessage()), e);
        } catch (JacksonException e) {
            TokenStreamLocation at = e.getLocation();
            String place = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
            throw new MalformedMessageException(
                    subject("is not one JSON document" + place + ": " + e.getOriginalMessage()), e);
        } catch (NumberFormatException e) {
            throw new MalformedMessageException(subject("has a number that is out of range"), e);
        }
        if (root.isMissingNode()) {
            throw refuse("is empty");
        }
        return root;
    }

    /** A field that must hold text. Names and codes are read without spaces around them. */
    String text(JsonNode parent, String field) {
        String text = optionalText(parent, field);
        if (text.isEmpty()) {
            throw refuse("has no text in \"" + field + "\"");
        }
        return text;
    }

    static String optionalText(JsonNode parent, String field) {
        JsonNode node = parent.path(field);
        return node.isString() ? node.stringValue().strip() : "";
    }

    static boolean isAbsent(JsonNode node) {
        return node.isNull() || node.isMissingNode();
    }

    /** A row's field, whatever its case. */
    static JsonNode column(JsonNode row, String name) {
        if (!row.has(name)) {
            for (Map.Entry<String, JsonNode> field : row.properties()) {
                if (field.getKey().equalsIgnoreCase(name)) {
                    return field.getValue();
                }
            }
        }
        return row.path(name);
    }

    MalformedMessageException refuse(String problem) {
        return new MalformedMessageException(subject(problem), null);
    }

    private String subject(String problem) {
        return "The " + kind + " message " + problem;
    }
}
