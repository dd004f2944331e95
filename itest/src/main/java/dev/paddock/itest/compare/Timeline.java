package dev.paddock.itest.compare;

import java.util.Comparator;
import java.util.List;

/**
 * Who held the lock when. Times are seconds from the start of the fault, which hits client 0.
 *
 * @param repaired when the fault ended
 */
record Timeline(List<Turn> turns, double repaired) {
    Timeline {
        turns = turns.stream().sorted(Comparator.comparingDouble(Turn::from)).toList();
    }

    /** One lease, from the first to the last time it was seen valid. */
    record Turn(int client, long token, double from, double to, boolean lost) {}

    double end() {
        return turns.stream().mapToDouble(Turn::to).max().orElseThrow();
    }

    /** The lease that the fault hit. */
    Turn victim() {
        return turns.stream()
                .filter(turn -> turn.client() == 0 && turn.from() <= 0)
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    /** When the first lease after the start of the fault began. */
    double takeover() {
        return turns.stream()
                .mapToDouble(Turn::from)
                .filter(from -> from > 0)
                .min()
                .orElseThrow();
    }

    /** The longest time after the start of the fault during which no lease was valid. */
    double longestVacancy() {
        double longest = 0;
        double heldUntil = 0;
        for (Turn turn : turns) {
            longest = Math.max(longest, turn.from() - heldUntil);
            heldUntil = Math.max(heldUntil, turn.to());
        }
        return longest;
    }

    /** Counts the leases that began while an earlier one was still valid. */
    int overlaps() {
        int overlaps = 0;
        double heldUntil = Double.NEGATIVE_INFINITY;
        for (Turn turn : turns) {
            overlaps += turn.from() < heldUntil ? 1 : 0;
            heldUntil = Math.max(heldUntil, turn.to());
        }
        return overlaps;
    }

    boolean tokensRose() {
        List<Long> tokens = turns.stream().map(Turn::token).toList();
        return tokens.equals(tokens.stream().sorted().distinct().toList());
    }
}
