package dev.paddock.cache.binlog;

import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.Authenticator;
import com.github.shyiko.mysql.binlog.network.ClientCapabilities;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import com.github.shyiko.mysql.binlog.network.ServerException;
import com.github.shyiko.mysql.binlog.network.protocol.ErrorPacket;
import com.github.shyiko.mysql.binlog.network.protocol.GreetingPacket;
import com.github.shyiko.mysql.binlog.network.protocol.PacketChannel;
import com.github.shyiko.mysql.binlog.network.protocol.ResultSetRowPacket;
import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.QueryCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.SSLRequestCommand;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * One connection to the database, for queries or for the log. It is built from the connector's protocol classes and
 * not on its {@code BinaryLogClient}, which runs no queries, and carries on after an event that it could not deliver.
 * Only {@link #close()} may be called from another thread.
 */
final class Connection implements AutoCloseable {
    /** A packet of this length is the start of a longer one, whose rest is thrown away. */
    static final int CUT_SHORT = 0xFFFFFF;

    private static final byte OK = 0;
    private static final byte END = (byte) 0xFE;
    private static final byte ERROR = (byte) 0xFF;

    private final Address address;
    private final Socket socket = new Socket();
    private @Nullable PacketChannel channel;

    Connection(Address address) {
        this.address = address;
    }

    void open() throws IOException {
        int timeout = (int) address.timeout.toMillis();
        socket.connect(new InetSocketAddress(address.host, address.port), timeout);
        socket.setSoTimeout(timeout);
        socket.setTcpNoDelay(true);
        PacketChannel opened = new PacketChannel(socket);
        GreetingPacket greeting = new GreetingPacket(checked(opened.read()));
        boolean offersTls = (greeting.getServerCapabilities() & ClientCapabilities.SSL) != 0;
        if (offersTls && address.sslMode != SSLMode.DISABLED) {
            SSLRequestCommand request = new SSLRequestCommand();
            request.setCollation(greeting.getServerCollation());
            opened.write(request);
            opened.upgradeToSSL(plain -> secure(), null);
        } else if (address.sslMode != SSLMode.DISABLED && address.sslMode != SSLMode.PREFERRED) {
            throw new IOException("The server offers no TLS: set its ssl_cert and ssl_key, or change sslMode");
        }
        new Authenticator(greeting, opened, null, address.user, address.password).authenticate();
        opened.authenticationComplete();
        channel = opened;
        query("SET NAMES utf8mb4");
    }

    private SSLSocket secure() throws SocketException {
        try {
            SSLSocket secure = (SSLSocket) address.tls.createSocket(socket, address.host, address.port, true);
            if (address.sslMode == SSLMode.VERIFY_IDENTITY) {
                SSLParameters parameters = secure.getSSLParameters();
                parameters.setEndpointIdentificationAlgorithm("HTTPS");
                secure.setSSLParameters(parameters);
            }
            return secure;
        } catch (IOException e) {
            throw (SocketException) new SocketException("TLS did not start").initCause(e);
        }
    }

    /** Runs a statement and returns its rows, with SQL NULL as empty text. */
    List<List<String>> query(String sql) throws IOException {
        channel().write(new QueryCommand(sql));
        List<List<String>> rows = new ArrayList<>();
        if (read()[0] != OK) {
            while (read()[0] != END) {
                // A column's definition.
            }
            for (byte[] row = read(); row[0] != END; row = read()) {
                rows.add(Arrays.stream(new ResultSetRowPacket(row).getValues())
                        .map(value -> Objects.toString(value, ""))
                        .toList());
            }
        }
        return rows;
    }

    /** Turns this connection into a stream of the log's events, with heartbeats while there are none. */
    void requestLog(Position from) throws IOException {
        long heartbeat = address.timeout.toNanos() / 10;
        query("SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4,"
                + " @master_heartbeat_period = " + heartbeat + ", @source_heartbeat_period = " + heartbeat);
        // The server drops a reader when another arrives with the same id.
        long id = ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31);
        channel().write(new DumpBinaryLogCommand(id, from.file(), from.offset()));
    }

    /** The next event, after one byte of framing. */
    byte[] readEvent() throws IOException {
        byte[] packet = read();
        if (packet[0] != OK) {
            throw new EOFException("The server ended the log stream");
        }
        return packet;
    }

    private byte[] read() throws IOException {
        ByteArrayInputStream in = channel().getInputStream();
        byte[] packet = in.read(length(in));
        for (int last = packet.length; last == CUT_SHORT; ) {
            last = length(in);
            in.skipNBytes(last);
        }
        return checked(packet);
    }

    private static int length(ByteArrayInputStream in) throws IOException {
        return in.readInteger(4) & 0xFFFFFF;
    }

    private static byte[] checked(byte[] packet) throws IOException {
        if (packet.length == 0) {
            throw new IOException("The server sent an empty packet");
        }
        if (packet[0] == ERROR) {
            ErrorPacket error = new ErrorPacket(Arrays.copyOfRange(packet, 1, packet.length));
            throw new ServerException(error.getErrorMessage(), error.getErrorCode(), error.getSqlState());
        }
        return packet;
    }

    private PacketChannel channel() {
        return Objects.requireNonNull(channel, "The connection is not open");
    }

    /** Also ends a connect or a read on another thread. */
    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException ignored) {
            // Nothing is left to release.
        }
    }
}
