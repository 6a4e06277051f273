/* What a cell spells. Times are read by htk_read_times. */
#ifndef HTK_VALUES_H
#define HTK_VALUES_H

#include "text/cells.h"

/* Gives HTK_TEXT_FINE, or HTK_TEXT_BAD_FLAG. */
htk_text_fault htk_cell_flag(htk_cell cell, int *flag);

#endif
