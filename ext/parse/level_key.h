/* Normalization of category levels. Texts are the same level if they differ only in case, character
 * width, Unicode composition or a trailing period. */
#pragma once

#include "util/arena.h"
#include "util/value.h"

/* Sets *key to the case-folded NFKC form of `text` without a trailing period or, with `keeps_case`,
 * to its NFC form. Invalid UTF-8 is only ASCII-lowercased. The key is not NUL-terminated, and
 * borrows from `arena` or `text`. */
bool level_key(const Value *text, bool keeps_case, Arena *arena, Value *key);
