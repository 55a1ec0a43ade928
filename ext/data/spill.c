#include "data/spill.h"

#include <errno.h>
#include <string.h>

#include "util/numeric.h"
#include "util/text.h"

bool spill_report(const Spill *spill, int error_number, Error *error) {
    return FAIL(error,
                "the rows exceed memory_mb, and a temporary file for them in %s failed (%s); free "
                "some disk space, set TMPDIR to another directory, or raise memory_mb",
                FORMAT_EXCERPT(spill->directory), strerror(error_number));
}

static void close_spill(void *state) {
    const Spill *spill = state;
    if (spill->mapping) {
        pages_unmap(spill->mapping, spill->size);
    }
    temporary_file_close(spill->file);
}

Spill *spill_open(Arena *arena) {
    Spill *spill = NEW(arena, Spill, 1);
    if (!spill) {
        return nullptr;
    }
    get_temporary_directory(spill->directory);
    spill->file = temporary_file_open(spill->directory);
    if (spill->file < 0) {
        (void)spill_report(spill, errno, arena->error);
        return nullptr;
    }
    return arena_adopt(arena, spill, close_spill);
}

/* Linux caches a write in folios as large as the write, and maps a whole folio on any access. So a
 * write must be no larger than a region of SPILL_REGION_BITS. */
int spill_write(const Spill *spill, const void *bytes, size_t count, size_t offset) {
    const size_t region = (size_t)1 << SPILL_REGION_BITS;
    int error_number = 0;
    for (size_t done = 0; done < count && !error_number;) {
        size_t chunk = size_min(count - done, region - (offset + done) % region);
        error_number =
            temporary_file_write(spill->file, (const char *)bytes + done, chunk, offset + done);
        done += chunk;
    }
    return error_number;
}

bool spill_map(Spill *spill, size_t size, size_t resident_bytes, Arena *arena) {
    void *mapping = pages_map_file(spill->file, size);
    if (!mapping) {
        return spill_report(spill, errno, arena->error);
    }
    spill->mapping = mapping;
    spill->size = size;
    spill->generation = 1;
    spill->max_touched = resident_bytes >> SPILL_REGION_BITS;
    spill->touched_in = NEW(arena, atomic_uint, (size >> SPILL_REGION_BITS) + 1);
    return spill->touched_in != nullptr;
}

void spill_count_region(Spill *spill, size_t region) {
    spill->touched_in[region] = spill->generation;
    if (++spill->touched == spill->max_touched) {
        spill->generation++;
        pages_evict(spill->mapping, spill->size);
        spill->touched = 0;
    }
}
