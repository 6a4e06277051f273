/* These hooks are for the project's own tests. The extension has them; htkrimp.h does not. */

/* Grants `after` more requests for memory, then refuses `count` of them. Returns how many were
 * refused since the last call. */
uint64_t htk_budget_refuse(htk_budget *budget, uint64_t after, uint64_t count);
