package dev.paddock.itest.chaos;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** All events of a run in order of time, as often as asked for. */
interface History {
    void replay(Consumer<Event> reader);

    /** Merges the journals in a folder as it reads them. */
    @SuppressWarnings("StreamResourceLeak") // They are closed together.
    static History in(Path folder) {
        return reader -> {
            List<Stream<String>> open = new ArrayList<>();
            try {
                for (Path journal : journals(folder)) {
                    open.add(Files.lines(journal));
                }
                merge(open, reader);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot read the history in " + folder, e);
            } finally {
                open.forEach(Stream::close);
            }
        };
    }

    static List<Path> journals(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().endsWith(Journal.SUFFIX))
                    .toList();
        }
    }

    private static void merge(List<Stream<String>> journals, Consumer<Event> reader) {
        record Head(Event event, Iterator<String> rest) {}
        PriorityQueue<Head> heads = new PriorityQueue<>(
                Comparator.comparingLong(head -> head.event().time()));
        Consumer<Iterator<String>> advance = lines -> {
            String line = lines.hasNext() ? lines.next() : "";
            if (line.endsWith(Event.END)) {
                heads.add(new Head(Event.parse(line), lines));
            }
        };
        journals.forEach(lines -> advance.accept(lines.iterator()));
        for (Head head = heads.poll(); head != null; head = heads.poll()) {
            reader.accept(head.event());
            advance.accept(head.rest());
        }
    }
}
