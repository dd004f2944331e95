package dev.paddock.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A bare Redis connection. Tests count the threads and connections of the client under test, so the observer brings
 * none that last.
 */
final class Resp implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;

    Resp(int port) throws IOException {
        socket = new Socket(Ports.LOOPBACK, port);
        socket.setSoTimeout(30_000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    /** The server answered with an error. */
    static final class ErrorReply extends IllegalStateException {
        private static final long serialVersionUID = 1;

        ErrorReply(String message) {
            super(message);
        }
    }

    @Nullable
    Object call(Object... words) throws IOException {
        ByteArrayOutputStream request = new ByteArrayOutputStream();
        request.writeBytes(("*" + words.length + "\r\n").getBytes(UTF_8));
        for (Object word : words) {
            byte[] bytes = word instanceof byte[] raw ? raw : word.toString().getBytes(UTF_8);
            request.writeBytes(("$" + bytes.length + "\r\n").getBytes(UTF_8));
            request.writeBytes(bytes);
            request.writeBytes("\r\n".getBytes(UTF_8));
        }
        request.writeTo(socket.getOutputStream());
        return read();
    }

    private @Nullable Object read() throws IOException {
        byte type = in.readByte();
        StringBuilder header = new StringBuilder();
        for (int next = in.readUnsignedByte(); next != '\r'; next = in.readUnsignedByte()) {
            header.append((char) next);
        }
        in.skipNBytes(1);
        String line = header.toString();
        return switch (type) {
            case '+', ':' -> line.getBytes(UTF_8);
            case '-' -> throw new ErrorReply(line);
            case '$' -> line.equals("-1") ? null : readBytes(Integer.parseInt(line));
            case '*' -> line.equals("-1") ? null : readList(Integer.parseInt(line));
            default -> throw new IOException("Not a Redis reply: " + (char) type + line);
        };
    }

    private byte[] readBytes(int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        in.skipNBytes(2);
        return bytes;
    }

    private List<@Nullable Object> readList(int size) throws IOException {
        List<@Nullable Object> items = new ArrayList<>();
        while (items.size() < size) {
            items.add(read());
        }
        return items;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
