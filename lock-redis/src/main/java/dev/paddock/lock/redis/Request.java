package dev.paddock.lock.redis;

/** One step of the lock script. */
final class Request {
    private static final byte[] NOBODY = {};

    /** What the script is to do, and the letter by which {@code batch.lua} knows it. */
    enum Kind {
        /** Gives a grant number, or queues and gives minus the milliseconds until a claim in the line may run out. */
        ACQUIRE('a'),
        /** Like {@link #ACQUIRE}, but does not queue. */
        TRY('t'),
        /** Keeps a queued claim alive. Answers like {@link #ACQUIRE}, or 0 if the claim is gone. */
        POLL('p'),
        /** Gives 1, or 0 if the claim is gone or revoked. */
        RENEW('n'),
        RELEASE('r'),
        DOWNGRADE('d'),
        INSPECT('i'),
        /** Revokes the holders, and answers like {@link #INSPECT}. */
        REVOKE('v'),
        /** Voids this client's earlier batches, should they still arrive. */
        FENCE('f'),
        /** Checks the permissions and starts the ledger. */
        OPEN('o');

        final byte letter;

        Kind(char letter) {
            this.letter = (byte) letter;
        }
    }

    final Kind kind;
    final byte[] key;
    final byte[] owner;

    /** Whether it has been handed to a connection. If not, its failure proves that it never ran. */
    volatile boolean sent;

    Request(Kind kind, byte[] key, byte[] owner) {
        this.kind = kind;
        this.key = key;
        this.owner = owner;
    }

    Request(Kind kind, byte[] key) {
        this(kind, key, NOBODY);
    }
}
