package dev.paddock.cache;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** List helpers for the paths where most lists have one element, and a stream would cost more than the work. */
final class Lists {
    private Lists() {}

    static <T> List<T> filter(List<T> list, Predicate<? super T> test) {
        if (list.size() == 1) {
            T only = list.get(0);
            return test.test(only) ? Collections.singletonList(only) : List.of();
        }
        List<T> kept = new ArrayList<>(list);
        kept.removeIf(test.negate());
        return kept;
    }

    static <T, R> List<R> map(List<T> list, Function<? super T, ? extends R> mapper) {
        List<R> mapped = new ArrayList<>(list.size());
        for (T element : list) {
            mapped.add(mapper.apply(element));
        }
        return mapped;
    }

    static <T> List<List<T>> chunks(List<T> list, int size) {
        List<List<T>> chunks = new ArrayList<>(list.size() / size + 1);
        for (int from = 0; from < list.size(); from += Math.min(size, list.size())) {
            chunks.add(list.subList(from, from + Math.min(size, list.size() - from)));
        }
        return chunks;
    }
}
