/* Takes blocks of text to the miner. Threads read them side by side, and add them in turn. */
#include "text/scanner.h"

#include <stdlib.h>

/* A block with fewer rows and fewer ids than these joins the miner's open rows. */
#define OWN_PARTITION_ROWS 8192
#define OWN_PARTITION_IDS 65536
/* A spelling of this byte and digits stands for that number, with the byte as its tag. */
#define NUMBER_MARK 0xFF
#define GROUP_MARK "\xEF\xB7\x90" /* This is HTK_GROUP_MARK in UTF-8. */

htk_status htk_scanner_new(htk_miner *miner, const htk_dialect *dialect, int alone,
                           htk_scanner **out) {
    htk_scanner *scanner = *out = htk_owner_new(miner->budget, sizeof *scanner);
    if (!scanner) return HTK_NO_MEMORY;
    scanner->miner = miner;
    HTK_TRY(htk_miner_cover_labels(miner));
    scanner->dialect = *dialect;
    scanner->builder.budget = scanner->private.budget = scanner->budget;
    scanner->builder.kernels = miner->kernels;
    scanner->admit = !miner->state.closed || dialect->respelled;
    int direct = (alone || !scanner->admit) && !dialect->respelled;
    scanner->dictionary = direct ? &miner->dictionary : &scanner->private;
    uint64_t seed = miner->engine.hash_seed;
    if (!direct) HTK_TRY(htk_dictionary_init(&scanner->private, scanner->budget, seed));
    if (dialect->syntax == HTK_WORDS && !dialect->columns && !dialect->skip_bad_rows &&
        htk_only_items(dialect))
        return HTK_OK;
    return htk_records_new(scanner->budget, miner->kernels, dialect, seed, &scanner->records);
}

/* Unless `tag` is 0, the label spells a number, and some other byte follows its digits. */
static htk_status intern(htk_dictionary *dictionary, htk_cell label, uint8_t tag, int admit,
                         uint32_t *id) {
    char key[16] = {0};
    if (tag) {
        uint64_t number = (uint64_t)strtoll(label.at, NULL, 10);
        label = (htk_cell){key, htk_number_label(key, number, tag)};
    }
    return htk_dictionary_intern(dictionary, label.at, label.size, admit, id);
}

/* The group becomes one more item of the row: see api/groups.h. */
static htk_status intern_group(htk_scanner *scanner, htk_cell group, uint32_t *id) {
    const size_t mark = sizeof GROUP_MARK - 1, size = mark + group.size;
    HTK_TRY(HTK_EXTEND(scanner->budget, scanner->group_label, size + sizeof(uint64_t)));
    char *label = memcpy(scanner->group_label.at, GROUP_MARK, mark);
    memcpy(label + mark, group.at, group.size);
    return htk_dictionary_intern(scanner->dictionary, label, size, scanner->admit, id);
}

static htk_status add_record(htk_scanner *scanner) {
    const htk_records *records = scanner->records;
    htk_rows *rows = &scanner->rows;
    HTK_TRY(HTK_RESERVE(scanner->budget, rows->ids, rows->ids.size + records->items.size + 2));
    for (size_t i = 0; i < records->items.size; i++, rows->ids.size++)
        HTK_TRY(intern(scanner->dictionary, records->items.at[i], scanner->dialect.number_tag,
                       scanner->admit, &rows->ids.at[rows->ids.size]));
    if (records->all_roles & HTK_ROLE_GROUP)
        HTK_TRY(intern_group(scanner, records->group, &rows->ids.at[rows->ids.size++]));
    rows->ids.at[rows->ids.size++] = HTK_END;
    rows->count++;
    return HTK_OK;
}

/* Goes row by row, unless the block can go one of the faster ways. */
static htk_status scan_cells(htk_scanner *scanner, const char *text, size_t size,
                             htk_scan_report *report) {
    htk_records_start(scanner->records, text, size);
    if (htk_only_items(&scanner->dialect) && !scanner->records->zero_byte &&
        !htk_records_may_repeat_header(scanner->records))
        return scanner->records->cells.words ? htk_scan_words(scanner, text, size, report)
                                             : htk_scan_baskets(scanner, report);
    for (int found;;) {
        HTK_TRY(htk_records_next(scanner->records, report, &found));
        if (!found) return HTK_OK;
        HTK_TRY(add_record(scanner));
    }
}

static htk_status draft_partition(htk_scanner *scanner) {
    htk_miner *miner = scanner->miner;
    const htk_rows *rows = &scanner->rows;
    int shared = scanner->dictionary == &miner->dictionary;
    if (shared && scanner->admit) HTK_TRY(htk_miner_cover_labels(miner));
    if (miner->engine.partition_length || miner->stream.every || miner->hold) return HTK_OK;
    if (scanner->dialect.respelled) return HTK_OK; /* Two labels may yet become one. */
    if (rows->count < OWN_PARTITION_ROWS && rows->ids.size < OWN_PARTITION_IDS) return HTK_OK;

    htk_blueprint blueprint = htk_miner_blueprint(miner, rows, scanner->dictionary->record_of.size);
    blueprint.items = shared ? miner->items.at : NULL;
    return htk_builder_build(&scanner->builder, &blueprint, &scanner->draft);
}

htk_status htk_scanner_set_times(htk_scanner *scanner, const htk_timed_rows *given) {
    htk_rows *rows = &scanner->rows;
    HTK_TRY(HTK_RESERVE(scanner->budget, rows->times, given->count + 1));
    HTK_TRY(HTK_RESERVE(scanner->budget, rows->offsets, given->count + 1));
    memcpy(rows->times.at, given->times, given->count * sizeof *given->times);
    memcpy(rows->offsets.at, given->offsets, given->count * sizeof *given->offsets);
    rows->times.size = given->count;
    return HTK_OK;
}

htk_status htk_scanner_read(htk_scanner *scanner, char *text, size_t size,
                            htk_scan_report *report) {
    htk_rows *rows = &scanner->rows;
    rows->count = rows->ids.size = 0;
    htk_partition_release(scanner->builder.budget, &scanner->draft);
    if (scanner->dictionary == &scanner->private) htk_dictionary_clear(&scanner->private);
    memset(report, 0, sizeof *report);

    size = htk_text_pad(text, size);
    htk_status status =
        (scanner->records ? scan_cells : htk_scan_words)(scanner, text, size, report);
    while (rows->ids.size && rows->ids.at[rows->ids.size - 1] != HTK_END) rows->ids.size--;
    report->rows = (int64_t)rows->count;
    if (scanner->miner->stream.timed && rows->count > rows->times.size) return HTK_INVALID;
    if (status == HTK_OK || status == HTK_BAD_TEXT) HTK_TRY(draft_partition(scanner));
    return status;
}

static htk_status translate_labels(htk_scanner *scanner, const char *spellings) {
    htk_miner *miner = scanner->miner;
    size_t count = scanner->private.record_of.size;
    HTK_TRY(HTK_RESERVE(scanner->budget, scanner->translation, count));
    int admit = !miner->state.closed;
    uint32_t *ids = scanner->translation.at;
    ids[HTK_END] = HTK_END;
    ids[HTK_IGNORED] = HTK_IGNORED;
    for (uint32_t id = HTK_FIRST_ID, size; id < count; id++) {
        const char *label = htk_dictionary_label(&scanner->private, id, &size);
        uint8_t tag = 0;
        if (spellings) {
            size = (uint32_t)strlen(label = spellings);
            spellings += size + 1;
            if ((uint8_t)*label == NUMBER_MARK) tag = (uint8_t)*label++;
        }
        HTK_TRY(intern(&miner->dictionary, (htk_cell){label, size}, tag, admit, &ids[id]));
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

static htk_status hold_rows(htk_miner *miner, const htk_rows *rows) {
    const uint32_t *ids = rows->ids.at;
    for (size_t i = 0; i < rows->count; i++) {
        size_t length = 0;
        while (ids[length] != HTK_END) length++;
        HTK_TRY(htk_miner_hold_row(miner, ids, length, rows->times.at[i], rows->offsets.at[i]));
        HTK_TRY(htk_miner_release_held(miner));
        ids += length + 1;
    }
    return HTK_OK;
}

htk_status htk_scanner_take(htk_scanner *scanner, const char *spellings) {
    htk_miner *miner = scanner->miner;
    const htk_rows *rows = &scanner->rows;
    if (scanner->dictionary == &scanner->private) HTK_TRY(translate_labels(scanner, spellings));
    if (miner->hold) {
        HTK_TRY(hold_rows(miner, rows));
    } else if (scanner->draft.memory) {
        if (miner->stream.timed)
            HTK_TRY(htk_miner_check_times(miner, rows->times.at, rows->offsets.at, rows->count));
        HTK_TRY(htk_miner_finalize_open(miner));
        size_t shifts = miner->shifts.size;
        HTK_TRY(htk_miner_note_offsets(miner, rows->times.at, rows->offsets.at, rows->count));
        htk_status status = htk_miner_adopt(miner, &scanner->draft, &scanner->builder);
        if (status != HTK_OK) miner->shifts.size = shifts;
        HTK_TRY(status);
    } else {
        HTK_TRY(htk_miner_append(miner, rows->ids.at, rows->ids.size, rows->offsets.at,
                                 miner->stream.timed ? rows->times.at : NULL, rows->count));
    }
    if (miner->state.closed && scanner->admit && !scanner->dialect.respelled) {
        scanner->admit = 0;
        scanner->dictionary = &miner->dictionary;
        htk_dictionary_release(&scanner->private);
    }
    return HTK_OK;
}
