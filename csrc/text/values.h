/* What a cell spells. Each function gives HTK_TEXT_FINE, or what is wrong with it. */
#ifndef HTK_VALUES_H
#define HTK_VALUES_H

#include "text/cells.h"

htk_text_fault htk_cell_flag(htk_cell cell, int *flag);
/* In the dialect's ticks, and the seconds by which its zone is ahead of UTC. */
htk_text_fault htk_cell_time(htk_cell cell, const htk_dialect *dialect, int64_t *time,
                             int32_t *offset);

#endif
