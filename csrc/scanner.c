/* From a block of text to the miner: the part that threads do side by side, and the part in turn.
 */
#include "scanner.h"

/* A block with fewer rows and fewer ids than these joins the miner's open rows. */
#define OWN_PARTITION_ROWS 8192
#define OWN_PARTITION_IDS 65536

htk_status htk_scanner_new(htk_miner *miner, const htk_dialect *dialect, int alone,
                           htk_scanner **out) {
    *out = NULL;
    HTK_TRY(htk_miner_cover_labels(miner));
    htk_scanner *scanner = htk_allocate_zeroed(miner->budget, sizeof *scanner);
    if (!scanner) return HTK_NO_MEMORY;
    scanner->miner = miner;
    scanner->dialect = *dialect;
    scanner->alone = alone;
    scanner->builder.budget = scanner->private.budget = miner->budget;
    scanner->builder.kernels = miner->kernels;
    scanner->admit = !miner->state.closed;
    scanner->dictionary = alone || !scanner->admit ? &miner->dictionary : &scanner->private;
    if (scanner->dictionary == &scanner->private &&
        htk_dictionary_init(&scanner->private, miner->budget, miner->engine.hash_seed) != HTK_OK) {
        htk_scanner_free(scanner);
        return HTK_NO_MEMORY;
    }
    *out = scanner;
    return HTK_OK;
}

void htk_scanner_free(htk_scanner *scanner) {
    if (!scanner) return;
    htk_budget *budget = scanner->builder.budget;
    htk_dictionary_release(&scanner->private);
    htk_builder_release(&scanner->builder);
    htk_partition_release(budget, &scanner->draft);
    HTK_DISCARD(budget, scanner->translation);
    HTK_DISCARD(budget, scanner->rows.ids);
    HTK_DISCARD(budget, scanner->rows.times);
    htk_release(budget, scanner);
}

static htk_status draft_partition(htk_scanner *scanner) {
    htk_miner *miner = scanner->miner;
    const htk_rows *rows = &scanner->rows;
    int shared = scanner->dictionary == &miner->dictionary;
    if (shared && scanner->admit) HTK_TRY(htk_miner_cover_labels(miner));
    if (miner->engine.partition_length || miner->stream.every) return HTK_OK;
    if (rows->count < OWN_PARTITION_ROWS && rows->ids.size < OWN_PARTITION_IDS) return HTK_OK;

    htk_blueprint blueprint = htk_miner_blueprint(miner, rows);
    blueprint.id_limit = (uint32_t)scanner->dictionary->record_of.size;
    blueprint.items = shared ? miner->items.at : NULL;
    return htk_builder_build(&scanner->builder, &blueprint, &scanner->draft);
}

htk_status htk_scanner_read(htk_scanner *scanner, char *text, size_t size,
                            htk_scan_report *report) {
    htk_rows *rows = &scanner->rows;
    rows->count = rows->ids.size = rows->times.size = 0;
    htk_partition_release(scanner->builder.budget, &scanner->draft);
    if (scanner->dictionary == &scanner->private) htk_dictionary_clear(&scanner->private);
    memset(report, 0, sizeof *report);

    memset(text + size, ' ', HTK_TEXT_PADDING);
    if (size && text[size - 1] != '\n' && text[size - 1] != '\r') text[size++] = '\n';
    htk_status status = htk_scan_words(scanner, text, size, report);
    while (rows->ids.size && rows->ids.at[rows->ids.size - 1] != HTK_END) rows->ids.size--;
    report->rows = (int64_t)rows->count;
    if (status == HTK_OK || status == HTK_BAD_TEXT) HTK_TRY(draft_partition(scanner));
    return status;
}

static htk_status translate_labels(htk_scanner *scanner) {
    htk_miner *miner = scanner->miner;
    size_t count = scanner->private.record_of.size;
    HTK_TRY(HTK_RESERVE(miner->budget, scanner->translation, count));
    uint32_t *ids = scanner->translation.at;
    ids[HTK_END] = HTK_END;
    ids[HTK_IGNORED] = HTK_IGNORED;
    for (uint32_t id = HTK_FIRST_ID, size; id < count; id++) {
        const char *label = htk_dictionary_label(&scanner->private, id, &size);
        HTK_TRY(
            htk_dictionary_intern(&miner->dictionary, label, size, !miner->state.closed, &ids[id]));
    }
    HTK_TRY(htk_miner_cover_labels(miner));

    if (!scanner->draft.memory) {
        for (size_t i = 0; i < scanner->rows.ids.size; i++)
            scanner->rows.ids.at[i] = ids[scanner->rows.ids.at[i]];
        return HTK_OK;
    }
    htk_entry *directory = htk_block_directory(htk_partition_block(&scanner->draft));
    for (size_t i = 0; i < scanner->draft.header.entries; i++)
        directory[i].id = ids[directory[i].id];
    for (size_t i = 0; i < scanner->builder.columns.size; i++)
        scanner->builder.columns.at[i].id = ids[scanner->builder.columns.at[i].id];
    return HTK_OK;
}

htk_status htk_scanner_take(htk_scanner *scanner) {
    htk_miner *miner = scanner->miner;
    const htk_rows *rows = &scanner->rows;
    if (scanner->dictionary == &scanner->private) HTK_TRY(translate_labels(scanner));
    if (scanner->draft.memory) {
        HTK_TRY(htk_miner_finalize_open(miner));
        HTK_TRY(htk_miner_adopt(miner, &scanner->draft, &scanner->builder));
    } else {
        HTK_TRY(htk_miner_append(miner, rows->ids.at, rows->ids.size, NULL,
                                 miner->stream.timed ? rows->times.at : NULL, rows->count));
    }
    if (miner->state.closed && scanner->admit) {
        scanner->admit = 0;
        scanner->dictionary = &miner->dictionary;
        htk_dictionary_release(&scanner->private);
    }
    return HTK_OK;
}
