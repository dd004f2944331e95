package dev.paddock.demo;

import dev.paddock.demo.Fleet.Counts;
import java.util.Random;
import java.util.concurrent.CountDownLatch;

/** The loads that every kind of node is put under. */
enum Trial {
    HOT_POST("A hot post expires under 200 callers"),
    MISSING_IDS("2,000 requests for 20 ids that do not exist"),
    RACING_EDITS("200 edits race with the readers of 8 posts");

    static final long HOT_ID = 1;
    static final int CALLERS = 200;

    private static final int EDITED_POSTS = 8;
    private static final int EDITS_EACH = 25;

    final String title;

    Trial(String title) {
        this.title = title;
    }

    Counts run(Fleet<?> fleet) {
        return switch (this) {
            case HOT_POST -> fleet.readAll(CALLERS, CALLERS, request -> HOT_ID);
            case MISSING_IDS -> fleet.readAll(CALLERS, 2_000, request -> Database.POSTS + 1L + request / 100);
            case RACING_EDITS -> racingEdits(fleet);
        };
    }

    /** Each post has one editor, and one reader on every node. */
    private static Counts racingEdits(Fleet<?> fleet) {
        CountDownLatch editors = new CountDownLatch(EDITED_POSTS);
        return fleet.measure(EDITED_POSTS * (1 + Fleet.NODES), caller -> {
            long id = HOT_ID + 1 + caller % EDITED_POSTS;
            if (caller >= EDITED_POSTS) {
                while (editors.getCount() > 0) {
                    fleet.read(caller / EDITED_POSTS, id);
                    Thread.sleep(5);
                }
                return caller;
            }
            try {
                Random pauses = new Random(id);
                for (int edit = 0; edit < EDITS_EACH; edit++) {
                    Thread.sleep(pauses.nextInt(80));
                    fleet.edit(edit, id, "Edit " + edit);
                }
                return caller;
            } finally {
                editors.countDown();
            }
        });
    }
}
